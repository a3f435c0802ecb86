/* Random draws and filters for making training audio. */
#pragma once
#include "core/numbers.h"
#include "core/random.h"

/* A stretch of audio that is being made. */
struct audio {
    float *samples;
    size_t n_frames;
    double rate_hz;
};

static inline bool happens(struct random *random, double chance)
{
    return random_between(random, 0, 1) < chance;
}

/* Draws a number whose logarithm is uniform. */
static inline double random_scale(struct random *random, double low, double high)
{
    return low * pow(high / low, random_between(random, 0, 1));
}

/* Draws a factor of amplitude. */
static inline double random_gain(struct random *random, double low_db, double high_db)
{
    return db_to_power(random_between(random, low_db, high_db) / 2);
}

/* Draws a sample of white noise with an RMS of 1, from a triangular distribution. */
static inline float random_hiss(struct random *random)
{
    uint64_t bits = random_bits(random);
    return (float)((int32_t)(bits & 0xffff) - (int32_t)(bits >> 48)) * (2.449F / 65536);
}

static inline size_t audio_frames_in(struct audio audio, double duration_s)
{
    return (size_t)fmax(0, duration_s * audio.rate_hz);
}

/* A state-variable filter of two poles, whose output mixes the three parts of the spectrum. With
 * all three gains at 1 it changes nothing. */
struct filter {
    double centre_hz, quality;
    double low_gain, middle_gain, high_gain;
};

static inline void audio_filter(struct audio audio, struct filter filter)
{
    float tangent = (float)tan(M_PI * fmin(filter.centre_hz / audio.rate_hz, 0.45));
    float damping = (float)(1 / filter.quality);
    float scale = 1 / (1 + tangent * (tangent + damping));
    float first = 0;
    float second = 0;
    for (size_t i = 0; i < audio.n_frames; i++) {
        /* The tiny constant keeps the state from decaying into denormal floats, which are slow. */
        float high = scale * (audio.samples[i] + 1e-15F - (tangent + damping) * first - second);
        float middle = first + tangent * high;
        float low = second + tangent * middle;
        first = middle + tangent * high;
        second = low + tangent * middle;
        audio.samples[i] = (float)filter.low_gain * low + (float)filter.high_gain * high +
                           (float)filter.middle_gain * damping * middle;
    }
}

static inline void audio_set_rms(struct audio audio, double rms)
{
    vector_normalise(audio.samples, audio.n_frames);
    float gain = (float)(rms * sqrt((double)audio.n_frames));
    for (size_t i = 0; i < audio.n_frames; i++)
        audio.samples[i] *= gain;
}

static inline void audio_fade(struct audio audio, double rise_s, double fall_s)
{
    size_t n_rising = size_min(audio_frames_in(audio, rise_s), audio.n_frames / 2);
    size_t n_falling = size_min(audio_frames_in(audio, fall_s), audio.n_frames / 2);
    for (size_t i = 0; i < n_rising; i++)
        audio.samples[i] *= sinf((float)M_PI_2 * (float)i / (float)n_rising);
    for (size_t i = 0; i < n_falling; i++)
        audio.samples[audio.n_frames - 1 - i] *= sinf((float)M_PI_2 * (float)i / (float)n_falling);
}

/* Adds the part of `sound` that fits. */
static inline void audio_mix(struct audio audio, struct audio sound, double at_s, double gain)
{
    size_t first = audio_frames_in(audio, at_s);
    size_t count = size_min(sound.n_frames, size_less(audio.n_frames, first));
    for (size_t i = 0; i < count; i++)
        audio.samples[first + i] += (float)gain * sound.samples[i];
}
