#include "core/signal/speech.h"

#include <math.h>

static const double cutoff_hz = 14000;

struct speech_filter speech_filter_start(uint32_t rate_hz)
{
    struct speech_filter filter = {0};
    double warped = tan(M_PI * cutoff_hz / rate_hz);
    for (int i = 0; i < SPEECH_FILTER_SECTIONS && rate_hz > 2 * cutoff_hz; i++) {
        double damping = 2 * sin(M_PI * (2 * i + 1) / (4 * SPEECH_FILTER_SECTIONS));
        double gain = 1 / (1 + damping * warped + warped * warped);
        filter.sections[i] = (struct speech_section){
            .gain = gain,
            .feedback = {2 * (warped * warped - 1) * gain,
                         (1 - damping * warped + warped * warped) * gain},
        };
    }
    return filter;
}

void speech_filter_apply(struct speech_filter *filter, float *samples, size_t n_frames)
{
    struct speech_filter local = *filter;
    for (size_t frame = 0; frame < n_frames; frame++) {
        double value = samples[frame];
        for (int i = 0; i < SPEECH_FILTER_SECTIONS; i++) {
            struct speech_section *section = &local.sections[i];
            /* The offset keeps the state from decaying into slow denormal numbers. */
            double in = section->gain * value + 1e-30;
            value = in + section->state[0];
            section->state[0] = section->state[1] - 2 * in - section->feedback[0] * value;
            section->state[1] = in - section->feedback[1] * value;
        }
        samples[frame] = (float)value;
    }
    *filter = local;
}
