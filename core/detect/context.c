#include "core/detect/context.h"

#include "core/numbers.h"

enum {
    SOUND_REACH_STEPS = 6,
};

/* The edges of the windows, in steps relative to the step that is being judged. */
static const int window_edges[N_WINDOWS + 1] = {
    -STEPS_BEFORE, -32, -18, -11, -7, -4, -2, -1, 0, 1, 2, 3, 5, 7, 9, 10, 11, 14, STEPS_AFTER + 1};

struct cue_sums cue_sums_add(struct cue_sums sums, struct cues cues)
{
    for (size_t cue = 0; cue < N_CUES; cue++)
        sums.values[cue] += cues.values[cue];
    return sums;
}

static uint16_t sum_between(const struct cue_sums *step, int first, int end, size_t cue)
{
    return (uint16_t)(step[end].values[cue] - step[first].values[cue]);
}

bool context_has_sound(const struct cue_sums *step)
{
    return sum_between(step, -SOUND_REACH_STEPS, SOUND_REACH_STEPS + 1, CUE_SOUND);
}

float context_verdict(const struct cue_sums *step)
{
    return 2.0F / UINT8_MAX *
               (float)sum_between(step, VERDICT_DELAY_STEPS, VERDICT_DELAY_STEPS + 1, CUE_VERDICT) -
           1;
}

VECTORISED void context_gather(const struct cue_sums *step, float inputs[N_INPUTS])
{
    for (size_t window = 0; window < N_WINDOWS; window++) {
        int first = window_edges[window];
        int end = window_edges[window + 1];
        float scale = 1 / (float)(end - first);
        for (size_t cue = 0; cue < N_CUES; cue++)
            inputs[window * N_CUES + cue] = scale * (float)sum_between(step, first, end, cue);
    }
}
