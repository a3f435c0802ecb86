#include "core/detect/released/perceptron.h"

#include "core/detect/decoder.h"
#include "core/numbers.h"

enum {
    SOUND_REACH_STEPS = 6,
};

/* The edges of the windows, in steps relative to the step that is being judged. */
static const int window_edges[N_WINDOWS + 1] = {
    -STEPS_BEFORE, -32, -18, -11, -7, -4, -2, -1, 0, 1, 2, 3, 5, 7, 9, 10, 11, 14, STEPS_AFTER + 1};

static uint16_t sum_between(const struct cue_sums *step, int first, int end, size_t cue)
{
    return (uint16_t)(step[end].values[cue] - step[first].values[cue]);
}

/* Returns the default detector's verdict, from -1 outside calls to 1 wholly within one. */
static float verdict_of(const struct cue_sums *step)
{
    return 2.0F / UINT8_MAX *
               (float)sum_between(step, VERDICT_DELAY_STEPS, VERDICT_DELAY_STEPS + 1, CUE_VERDICT) -
           1;
}

static inline void gather_inputs(const struct cue_sums *step, float inputs[N_INPUTS])
{
    for (size_t window = 0; window < N_WINDOWS; window++) {
        int first = window_edges[window];
        int end = window_edges[window + 1];
        float scale = 1 / (float)(end - first);
        for (size_t cue = 0; cue < N_CUES; cue++)
            inputs[window * N_CUES + cue] = scale * (float)sum_between(step, first, end, cue);
    }
}

VECTORISED float perceptron_log_odds(const struct perceptron *perceptron,
                                     const struct cue_sums *step)
{
    if (!sum_between(step, -SOUND_REACH_STEPS, SOUND_REACH_STEPS + 1, CUE_SOUND))
        return QUIET_LOG_ODDS;
    float inputs[N_INPUTS];
    gather_inputs(step, inputs);
    float first[N_FIRST_UNITS];
    memcpy(first, perceptron->first_bias, sizeof first);
    for (size_t input = 0; input < N_INPUTS; input++)
#pragma omp simd
        for (size_t unit = 0; unit < N_FIRST_UNITS; unit++)
            first[unit] += inputs[input] * perceptron->first[input][unit];
    float second[N_SECOND_UNITS];
    memcpy(second, perceptron->second_bias, sizeof second);
    for (size_t input = 0; input < N_FIRST_UNITS; input++)
#pragma omp simd
        for (size_t unit = 0; unit < N_SECOND_UNITS; unit++)
            second[unit] += positive_part(first[input]) * perceptron->second[input][unit];
    float log_odds = perceptron->last_bias + perceptron->verdict * verdict_of(step);
    for (size_t unit = 0; unit < N_SECOND_UNITS; unit++)
        log_odds += positive_part(second[unit]) * perceptron->last[unit];
    return log_odds;
}
