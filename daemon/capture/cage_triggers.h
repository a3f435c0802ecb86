/* Acts on one cage's calls while they sound: it tells their likely type, publishes that, and lets
 * the cage's triggers decide and fire. Live audio and files go through it alike. Use it from the
 * thread that feeds the cage, except where it says otherwise. */
#pragma once
#include "daemon/capture/moment.h"
#include "daemon/capture/trigger_list.h"
#include "daemon/engine/call_path.h"

struct cage_triggers;

struct cage_triggers *cage_triggers_create(struct engine *engine, enum call_kind kind);
/* Its recording must have ended. It accepts NULL. */
void cage_triggers_destroy(struct cage_triggers *triggers);

/* Any thread may call these two. The first takes over the list, which may be NULL. Both take effect
 * at the next cage_triggers_tend, and so between two findings. */
void cage_triggers_replace(struct cage_triggers *triggers, struct trigger_list *list);
void cage_triggers_set_subscribed(struct cage_triggers *triggers, bool is_subscribed);

/* The path is borrowed until the recording ends. One whose start is NaN, or lies before the
 * last recording's end, counts as long after that. */
void cage_triggers_begin_recording(struct cage_triggers *triggers, const struct call_path *path,
                                   uint64_t recording, uint32_t rate_hz, double start_time_s);
/* Saves the last decisions. */
void cage_triggers_end_recording(struct cage_triggers *triggers);

/* Call this often, with or without a recording. Returns whether soundings are needed. */
bool cage_triggers_tend(struct cage_triggers *triggers);

void cage_triggers_take_sounding(struct cage_triggers *triggers,
                                 const struct squeak_finding *finding, struct moment reached);
void cage_triggers_take_retract(struct cage_triggers *triggers, uint64_t call);
void cage_triggers_take_call(struct cage_triggers *triggers, const struct call_row *call);

/* Returns the label, before any merge, that a sound most likely has; or NO_LABEL. */
int cage_triggers_early_label(struct cage_triggers *triggers, uint64_t call);

/* Returns until where in the recording the microphone hears playback. That may be in the past. */
double cage_triggers_playback_until_s(const struct cage_triggers *triggers, struct moment reached);

/* Writes the status of each trigger and returns how many there are. */
size_t cage_triggers_describe(struct cage_triggers *triggers,
                              struct trigger_status statuses[MAX_CAGE_TRIGGERS]);
