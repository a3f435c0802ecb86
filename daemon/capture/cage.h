/* One cage: its call path, its model, its time listened and its status. It outlasts its recordings,
 * of which a new one begins whenever its source is opened. One thread at a time feeds it, and any
 * may ask how it is. */
#pragma once
#include "daemon/capture/cage_input.h"
#include "daemon/engine/call_path.h"
#include "proto/cage_report.h"

struct cage;

/* `absence_reason` explains the gap since the cage was last heard. It is borrowed. */
struct cage *cage_open(struct engine *engine, const struct cage_config *config,
                       const char *absence_reason, struct error *error);
/* Ends any recording and gap. It accepts NULL. */
void cage_close(struct cage *cage);

const struct cage_config *cage_config(const struct cage *cage);
const struct call_path *cage_call_path(const struct cage *cage);
struct cage_status cage_status(struct cage *cage);

/* While a cage is watched, it publishes its spectrum. Any thread may call this. */
void cage_set_watched(struct cage *cage, bool is_watched);

/* Whether a user has asked that this time is not listened to. */
bool cage_is_paused(const struct cage *cage, double time_s);

/* Begins a recording with these frames, which are then pushed. `source` describes where they come
 * from. It fails if the rate cannot carry the cage's band. */
bool cage_begin_recording(struct cage *cage, const char *source, uint32_t rate_hz,
                          const struct frames *frames, struct error *error);
bool cage_is_recording(const struct cage *cage);

/* The cage must be recording. `backlog_s` of audio waits behind these frames. */
void cage_push(struct cage *cage, const struct frames *frames, double backlog_s);

/* Ends any recording and opens a gap, because there is no audio. The gap begins `void_s` back. */
void cage_lose_source(struct cage *cage, enum health health, const char *detail, double void_s);
