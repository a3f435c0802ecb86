/* Finds a pulse line's idle level, high or low, from how long the line stays at each.
 *
 * Neither the voltage nor the first edge shows which level is idle. A line may idle high, as
 * Avisoft's digital input does, and a recording may begin within a pulse. */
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

/* Initialise this to all zeros. */
struct idle_level {
    struct stay stays[MAX_HELD_STAYS];
    size_t n_stays;
    uint64_t longest_frames[2]; /* the longest low and high stays, including partial ones */
};

/* Adds a whole stay. There is always room for one while idle_level_is_ready returns false. */
void idle_level_add(struct idle_level *idle, struct stay stay);
/* Notes a stay whose start or end was not seen. It counts only towards longest_frames. */
void idle_level_add_partial(struct idle_level *idle, struct stay stay);

/* Whether it is time to decide: enough stays have been seen by this frame, or the wait is over. */
bool idle_level_is_ready(const struct idle_level *idle, uint64_t frame, uint32_t rate_hz);
/* Returns 1 if the line idles high, -1 if low, and 0 if both look alike, as in a square wave. */
int idle_level_decide(const struct idle_level *idle);
