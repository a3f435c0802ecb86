/* The limit that detection is measured against: a Hann window, a 512-point FFT and the power of
 * each bin, every 125 frames. */
#pragma once
#include "core/numbers.h"

#include <fftw3.h>

enum {
    BARE_WINDOW = 512,
    BARE_HOP = 125,
};

struct bare_stft {
    _Alignas(32) float windowed[BARE_WINDOW];
    _Alignas(32) fftwf_complex spectrum[BARE_WINDOW / 2 + 1];
    float window[BARE_WINDOW], power[BARE_WINDOW / 2];
    fftwf_plan plan;
};

static inline void bare_stft_start(struct bare_stft *stft)
{
    stft->plan = fftwf_plan_dft_r2c_1d(BARE_WINDOW, stft->windowed, stft->spectrum, FFTW_MEASURE);
    for (int i = 0; i < BARE_WINDOW; i++)
        stft->window[i] = (float)pow(sin(M_PI * i / BARE_WINDOW), 2);
}

/* Returns how many frames it is done with. */
VECTORISED static size_t bare_stft_run(struct bare_stft *stft, const float *samples,
                                       size_t n_frames)
{
    size_t first = 0;
    for (; first + BARE_WINDOW <= n_frames; first += BARE_HOP) {
        for (size_t i = 0; i < BARE_WINDOW; i++)
            stft->windowed[i] = samples[first + i] * stft->window[i];
        fftwf_execute(stft->plan);
        for (size_t bin = 0; bin < BARE_WINDOW / 2; bin++)
            stft->power[bin] = stft->spectrum[bin][0] * stft->spectrum[bin][0] +
                               stft->spectrum[bin][1] * stft->spectrum[bin][1];
    }
    return first;
}
