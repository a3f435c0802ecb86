/* The step that makes several microphones in one cage act as one. It announces a sound once, and
 * passes on each call from the channel that heard it best. A call is held until no other channel
 * has an open onset that may be the same call. */
#pragma once
#include "core/channel_set.h"
#include "core/listen/context.h"

struct best_channel;

/* The step adds to `findings`. */
struct best_channel *best_channel_create(uint32_t rate_hz, struct findings *findings);
/* It accepts NULL. */
void best_channel_destroy(struct best_channel *best);

/* Takes over an onset, a retract or a call, whose channel is set. */
void best_channel_take(struct best_channel *best, struct squeak_finding finding);

/* Passes on what is decided, once all the channels have reached this frame. With UINT64_MAX it
 * holds nothing back. */
void best_channel_settle(struct best_channel *best, uint64_t frame);
