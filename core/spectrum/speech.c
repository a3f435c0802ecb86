#include "core/spectrum/speech.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    LANES = 16,
};
static const double cutoff_hz = 14000;
static const double settling_s = 0.0016; /* the slowest pole decays by 150 dB in this time */

struct speech_filter speech_filter_start(uint32_t rate_hz)
{
    double warped = tan(M_PI * cutoff_hz / rate_hz);
    struct speech_filter filter = {0};
    for (int i = 0; i < SPEECH_FILTER_SECTIONS && rate_hz > 2 * cutoff_hz; i++) {
        double damping = 2 * sin(M_PI * (2 * i + 1) / (4 * SPEECH_FILTER_SECTIONS));
        double gain = 1 / (1 + damping * warped + warped * warped);
        filter.sections[i] = (struct speech_section){
            .gain = (float)gain,
            .feedback = {(float)(2 * (warped * warped - 1) * gain),
                         (float)((1 - damping * warped + warped * warped) * gain)},
        };
        /* The filter takes longer to settle as the cutoff nears half the sample rate. */
        filter.settling_frames =
            (size_t)(settling_s * 2 * M_PI * cutoff_hz / sin(2 * M_PI * cutoff_hz / rate_hz));
    }
    return filter;
}

/* Filters all lanes in place. Each starts from the filter's state, and the last leaves its own. */
VECTORISED static void filter_lanes(struct speech_filter *filter, float (*steps)[LANES],
                                    size_t n_steps)
{
    struct speech_filter own = *filter;
    float states[SPEECH_FILTER_SECTIONS][2][LANES];
    for (int i = 0; i < SPEECH_FILTER_SECTIONS; i++)
        for (size_t lane = 0; lane < LANES; lane++) {
            states[i][0][lane] = own.sections[i].state[0];
            states[i][1][lane] = own.sections[i].state[1];
        }
    for (size_t step = 0; step < n_steps; step++)
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++) {
            float value = steps[step][lane];
#pragma GCC unroll 6
            for (int i = 0; i < SPEECH_FILTER_SECTIONS; i++) {
                /* The offset keeps the state from decaying into slow denormal numbers. */
                float in = own.sections[i].gain * value + 1e-20F;
                value = in + states[i][0][lane];
                states[i][0][lane] =
                    states[i][1][lane] - 2 * in - own.sections[i].feedback[0] * value;
                states[i][1][lane] = in - own.sections[i].feedback[1] * value;
            }
            steps[step][lane] = value;
        }
    for (int i = 0; i < SPEECH_FILTER_SECTIONS; i++) {
        filter->sections[i].state[0] = states[i][0][LANES - 1];
        filter->sections[i].state[1] = states[i][1][LANES - 1];
    }
}

/* Each sample depends on the one before, so the audio is cut into stretches that are filtered side
 * by side. They overlap by the time that the filter takes to settle. */
void speech_filter_apply(struct speech_filter *filter, float *samples, size_t n_frames)
{
    size_t n_settling = size_min(filter->settling_frames, n_frames);
    size_t stride = (n_frames - n_settling + LANES - 1) / LANES;
    size_t n_steps = n_settling + stride;
    float *stretches[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        stretches[lane] = samples + size_min(lane * stride, n_frames - n_steps);
    float(*steps)[LANES] = memory_uninitialised(n_steps, sizeof *steps);
    for (size_t step = 0; step < n_steps; step++)
        for (size_t lane = 0; lane < LANES; lane++)
            steps[step][lane] = stretches[lane][step];
    filter_lanes(filter, steps, n_steps);
    for (size_t step = 0; step < n_settling; step++)
        samples[step] = steps[step][0];
    for (size_t step = n_settling; step < n_steps; step++)
        for (size_t lane = 0; lane < LANES; lane++)
            stretches[lane][step] = steps[step][lane];
    free(steps);
}
