/* One cage: what its microphones hear becomes calls on its call path, and time listened. It
 * outlasts its channel group, which is opened anew for each recording. One thread at a time feeds
 * it; any may ask how it is. */
#pragma once
#include "daemon/capture/channel_group.h"
#include "daemon/engine/call_path.h"
#include "proto/cage_report.h"

struct cage;

/* `absence_reason` explains the gap since the cage was last heard. It is borrowed. */
struct cage *cage_open(struct engine *engine, const struct cage_config *config,
                       const char *absence_reason, struct error *error);
/* Another of the same name and call path, for a recording that is told at the same time by the same
 * thread. Close it first. */
struct cage *cage_open_twin(const struct cage *cage);
/* Ends any recording and gap. Accepts NULL. */
void cage_close(struct cage *cage);

const struct cage_config *cage_config(const struct cage *cage);
const struct call_path *cage_call_path(const struct cage *cage);
struct cage_status cage_status(struct cage *cage);

/* See call_path_use_dictionary. */
void cage_use_dictionary(struct cage *cage, struct live_dictionary *live);

/* While it is watched, it publishes its spectrum. Any thread. */
void cage_set_watched(struct cage *cage, bool is_watched);

/* It fills in the opening's channels and rack. Fails if the rate cannot carry the cage's band. */
bool cage_begin_recording(struct cage *cage, struct opening opening, struct error *error);
bool cage_is_recording(const struct cage *cage);

/* While it is recording. `backlog_s` of audio waits behind these frames. */
void cage_push(struct cage *cage, const struct frames *frames, double backlog_s);

void cage_end_recording(struct cage *cage);

/* In place of those, for a recording whose channel group is the caller's: the cage is told through
 * the listener. The opening is borrowed until the end. */
struct channel_listener cage_begin_telling(struct cage *cage, const struct opening *opening);
void cage_end_telling(struct cage *cage, struct moment end);

/* Ends any recording, and opens a gap, because there is no audio. The gap begins `void_s` back. */
void cage_lose_source(struct cage *cage, enum health health, const char *detail, double void_s);
