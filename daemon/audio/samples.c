#include "daemon/audio/samples.h"

#include "core/numbers.h"

VECTORISED void samples_make_safe(float *samples, size_t count)
{
    for (size_t i = 0; i < count; i++)
        samples[i] = is_sane_sample(samples[i]) ? samples[i] : 0;
}

size_t sample_bytes(enum sample_format format)
{
    return format == FORMAT_S16LE ? 2 : format == FORMAT_S24LE ? 3 : 4;
}

/* What nearly every microphone sends, so it has a loop that vectorises. */
VECTORISED static void decode_16_bits(const uint8_t *bytes, size_t count, float *samples)
{
    for (size_t i = 0; i < count; i++) {
        int16_t sample;
        memcpy(&sample, bytes + sizeof sample * i, sizeof sample);
        samples[i] = (float)sample * 0x1p-15F;
    }
}

void samples_decode(enum sample_format format, const uint8_t *bytes, size_t count, float *samples)
{
    if (format == FORMAT_F32LE) {
        samples_make_safe(memcpy(samples, bytes, count * sizeof *samples), count);
        return;
    }
    if (format == FORMAT_S16LE) {
        decode_16_bits(bytes, count, samples);
        return;
    }
    size_t width = sample_bytes(format);
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = 0;
        for (size_t byte = 0; byte < width; byte++)
            bits = bits >> 8 | (uint32_t)*bytes++ << 24;
        samples[i] = (float)(int32_t)bits * 0x1p-31F;
    }
}

void sample_encode(enum sample_format format, float sample, uint8_t *bytes)
{
    if (format == FORMAT_F32LE) {
        memcpy(bytes, &sample, sizeof sample);
        return;
    }
    size_t width = sample_bytes(format);
    double full_scale = (double)(1U << (8 * width - 1));
    uint32_t bits = (uint32_t)llrint(fmin(sample * full_scale, full_scale - 1));
    for (size_t byte = 0; byte < width; byte++)
        bytes[byte] = (uint8_t)(bits >> 8 * byte);
}

VECTORISED void samples_to_16_bits(const float *samples, size_t n, short *whole)
{
    for (size_t i = 0; i < n; i++)
        whole[i] = (short)rintf(smaller(larger(32768 * samples[i], INT16_MIN), INT16_MAX));
}
