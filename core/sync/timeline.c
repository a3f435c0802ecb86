#include "core/sync/timeline.h"

#include <math.h>

struct timeline timeline_start(uint32_t rate_hz)
{
    return (struct timeline){.rate_hz = rate_hz, .origin_s = {INFINITY, INFINITY}};
}

void timeline_observe(struct timeline *timeline, uint64_t end_frame, double time_s)
{
    uint64_t period = end_frame / timeline->rate_hz;
    if (period != timeline->period) {
        timeline->origin_s[1] = period == timeline->period + 1 ? timeline->origin_s[0] : INFINITY;
        timeline->origin_s[0] = INFINITY;
        timeline->period = period;
    }
    timeline->origin_s[0] =
        fmin(timeline->origin_s[0], time_s - (double)end_frame / timeline->rate_hz);
}

double timeline_time_s(const struct timeline *timeline, uint64_t frame)
{
    return fmin(timeline->origin_s[0], timeline->origin_s[1]) + (double)frame / timeline->rate_hz;
}
