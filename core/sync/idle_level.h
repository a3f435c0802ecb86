/* Tells at which of its two levels a line of pulses rests, from how long it stays at each.
 *
 * Neither the level itself nor the first edge shows that. A line may idle high, as Avisoft's
 * digital input does, and a recording may begin within a pulse. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_HELD_STAYS = 256,
};

/* The time between two edges. */
struct stay {
    int level; /* 1 for high, and -1 for low */
    uint64_t first_frame, end_frame;
};

/* Starts as all zeros. */
struct idle_level {
    struct stay stays[MAX_HELD_STAYS];
    size_t n_stays;
    uint64_t longest_frames[2]; /* low and high, with stays that were seen only in part */
};

/* There is room for it unless the level is ready to be decided. */
void idle_level_add(struct idle_level *idle, struct stay stay);
/* A stay whose start or end was not seen. */
void idle_level_add_partial(struct idle_level *idle, struct stay stay);

/* Whether enough has been seen by this frame, or the pulses have been held for long enough. */
bool idle_level_is_ready(const struct idle_level *idle, uint64_t frame, uint32_t rate_hz);
/* 1 or -1; or 0 if both levels are alike, as in a square wave. */
int idle_level_decide(const struct idle_level *idle);
