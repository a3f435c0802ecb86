/* Removes the band of human speech from ultrasonic audio: a Butterworth high-pass of order 12 at
 * 14 kHz, which leaves 18 kHz untouched and takes 58 dB off 8 kHz and over 100 dB off 5 kHz. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum {
    SPEECH_FILTER_SECTIONS = 6,
};

struct speech_filter {
    struct speech_section {
        float gain, feedback[2], state[2];
    } sections[SPEECH_FILTER_SECTIONS];
    size_t settling_frames; /* frames until the filter's earlier state has no effect */
};

/* At a sample rate too low to carry ultrasound, the filter removes everything. */
struct speech_filter speech_filter_start(uint32_t rate_hz);
void speech_filter_apply(struct speech_filter *filter, float *samples, size_t n_frames);
