/* Where several microphones listen to one animal, chooses for each call the one that heard it best.
 * A call is held until no other microphone has an open onset that may be the same call. */
#pragma once
#include "daemon/capture/channel.h"

struct best_channel;

/* What is told of the animal. Every onset is followed by one call or one retract. */
struct best_listener {
    void (*onset)(void *user, struct moment onset);
    void (*retract)(void *user);
    void (*call)(void *user, size_t member, const struct squeak_call *call, struct moment onset,
                 struct moment offset);
    void *user;
};

/* Members count from 0. With only one, everything is passed on at once. */
struct best_channel *best_channel_create(size_t n_members, struct best_listener listener);
/* After the last settling. */
void best_channel_destroy(struct best_channel *best);

void best_channel_onset(struct best_channel *best, size_t member, struct moment onset);
void best_channel_retract(struct best_channel *best, size_t member);
void best_channel_call(struct best_channel *best, size_t member, const struct squeak_call *call,
                       struct moment onset, struct moment offset);

/* Once all members have got this far in the recording. With INFINITY nothing is held back. */
void best_channel_settle(struct best_channel *best, double at_s);
