/* One cage: what its channel hears becomes calls on its call path, and time listened. It outlasts
 * its channel, which is opened anew for each recording. One thread at a time feeds it; any may ask
 * how it is. */
#pragma once
#include "daemon/capture/channel.h"
#include "daemon/engine/call_path.h"
#include "proto/cage_report.h"

struct cage;

/* `absence_reason` explains the gap since the cage was last heard. It is borrowed. */
struct cage *cage_open(struct engine *engine, const struct cage_config *config,
                       const char *absence_reason, struct error *error);
/* Ends any recording and gap. Accepts NULL. */
void cage_close(struct cage *cage);

const struct cage_config *cage_config(const struct cage *cage);
const struct call_path *cage_call_path(const struct cage *cage);
struct cage_status cage_status(struct cage *cage);

/* See call_path_use_dictionary. */
void cage_use_dictionary(struct cage *cage, struct live_dictionary *live);

/* While it is watched, it publishes its spectrum. Any thread. */
void cage_set_watched(struct cage *cage, bool is_watched);

/* Fails if the rate cannot carry the cage's band. */
bool cage_begin_recording(struct cage *cage, const struct opening *opening, struct error *error);
bool cage_is_recording(const struct cage *cage);

/* As channel_push, while it is recording. `backlog_s` of audio waits behind these frames. */
void cage_push(struct cage *cage, const float *samples, size_t n_frames, uint64_t first_frame,
               double time_s, double backlog_s);

void cage_end_recording(struct cage *cage);

/* In place of those, for a recording whose channel is the caller's: the cage is told through the
 * listener. The opening is borrowed until the end. */
struct channel_listener cage_begin_telling(struct cage *cage, const struct opening *opening);
void cage_end_telling(struct cage *cage, struct moment end);

/* Ends any recording, and opens a gap, because there is no audio. The gap begins `void_s` back. */
void cage_lose_source(struct cage *cage, enum health health, const char *detail, double void_s);
