/* Maps frames to capture times, on the clock that their arrivals are reported in.
 *
 * Counting frames is not enough: a sample clock that is 100 ppm off drifts nine seconds a day.
 * Arrivals are late by varying amounts but never early, so a minimum filter over the last second or
 * two gives the offset. */
#pragma once
#include <stdint.h>

struct timeline {
    uint32_t rate_hz;
    uint64_t period;    /* the second of audio that the latest arrival ended in */
    double origin_s[2]; /* the time of frame 0, as estimated in this period and the one before */
};

struct timeline timeline_start(uint32_t rate_hz);

/* Records that all frames before `end_frame` had arrived by time_s. */
void timeline_observe(struct timeline *timeline, uint64_t end_frame, double time_s);

/* Returns the capture time of a recent frame. At least one arrival must have been observed. */
double timeline_time_s(const struct timeline *timeline, uint64_t frame);
