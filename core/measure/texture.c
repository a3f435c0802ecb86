#include "core/measure/texture.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    N_SWINGS = 4, /* two whole cycles, which a jump there and back does not make */
};
static const double slowest_swing_ms = 12;
/* Shorter stretches are averaged as if they lasted this long, or chance would count for much. */
static const double min_averaged_ms = 10;
/* A bin sounds above min_sounding_snr, which noise alone passes in one bin of 3,000. silent_snr is
 * added to the ridge's SNR, so that a silence has a finite level. Both are ratios of power. */
static const float min_sounding_snr = 8;
static const float silent_snr = 3;

static uint8_t to_byte(float steps)
{
    return (uint8_t)lroundf(smaller(steps, UINT8_MAX));
}

static inline float sounding_power(struct column column, size_t bin)
{
    return positive_part(column.power[bin] - min_sounding_snr * column.noise[bin]);
}

VECTORISED static float rest_power(const struct spectrogram *spectrogram, struct column column,
                                   const float *is_taken)
{
    float power = 0;
#pragma omp simd reduction(+ : power)
    for (size_t bin = spectrogram->low_bin; bin < spectrogram->high_bin; bin++)
        power += (1 - is_taken[bin]) * sounding_power(column, bin);
    return power;
}

/* Returns the power of a ridge at this frequency, and marks its bins in is_taken. They stay marked
 * to the end of the call, or the ridge's echo would count towards rest_percent. */
static float take_ridge(const struct spectrogram *spectrogram, struct column column, float hz,
                        float *is_taken)
{
    size_t centre = (size_t)(positive_part(hz) / (float)spectrogram->bin_hz + 0.5F);
    size_t end = size_min(spectrogram->high_bin, centre + RIDGE_REACH_BINS + 1);
    float power = 0;
    for (size_t bin = size_max(spectrogram->low_bin, size_less(centre, RIDGE_REACH_BINS));
         bin < end; bin++) {
        power += sounding_power(column, bin);
        is_taken[bin] = 1;
    }
    return power;
}

static void measure_beside_ridge(const struct spectrogram *spectrogram, struct span span,
                                 const struct contour *contour, struct texture *texture)
{
    float top_hz = (float)((double)spectrogram->high_bin * spectrogram->bin_hz);
    /* Ridges that are nearer than this would share bins. */
    float min_step_hz = (2 * RIDGE_REACH_BINS + 1) * (float)spectrogram->bin_hz;
    float *is_taken = NEW_ARRAY(float, spectrogram->high_bin);
    float harmonic_shares = 0, rest_shares = 0, n_voiced = 0;
    for (size_t i = 0; i < contour->n_points; i++) {
        const struct contour_point *point = &contour->points[i];
        if (!point->voiced)
            continue;
        struct column column = spectrogram_column(spectrogram, span.first + i);
        float step_hz = larger(point->pitch_hz / 2, min_step_hz);
        float harmonics = 0;
        for (int step = -1; point->pitch_hz + (float)step * step_hz < top_hz; step++) {
            float power =
                take_ridge(spectrogram, column, point->pitch_hz + (float)step * step_hz, is_taken);
            harmonics += step ? power : 0;
        }
        float rest = rest_power(spectrogram, column, is_taken);
        float total = point->power + harmonics + rest + 1e-30F;
        harmonic_shares += sqrtf(harmonics / total);
        rest_shares += sqrtf(rest / total);
        n_voiced++;
    }
    free(is_taken);
    texture->harmonics_percent = to_byte(100 * harmonic_shares / n_voiced);
    texture->rest_percent = to_byte(100 * rest_shares / n_voiced);
}

/* Measures modulation as the mean over time of the smallest of N_SWINGS successive changes, each
 * over swing_ms, where they alternate in direction. Unlike a band-pass filter, this gives nothing
 * for a sweep, a step or one turn. */
VECTORISED static float swing_depth(const float *values, size_t count, double swing_ms,
                                    double hop_ms)
{
    size_t lag = size_max(1, (size_t)lround(swing_ms / hop_ms));
    size_t n_starts = size_less(count, N_SWINGS * lag);
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t start = 0; start < n_starts; start++) {
        float up = INFINITY, down = INFINITY;
        for (size_t swing = 0; swing < N_SWINGS; swing++) {
            float change = values[start + (swing + 1) * lag] - values[start + swing * lag];
            up = smaller(up, swing % 2 ? -change : change);
            down = smaller(down, swing % 2 ? change : -change);
        }
        sum += positive_part(up) + positive_part(down);
    }
    return sum / (float)fmax((double)size_max(n_starts, 2 * lag), min_averaged_ms / hop_ms);
}

/* swing_depth responds only near one rate, so each band tries three, a third of an octave apart. */
static float band_depth(const float *values, size_t count, size_t band, double hop_ms)
{
    double swing_ms = slowest_swing_ms / (double)(1U << band);
    double third = cbrt(2);
    return larger(swing_depth(values, count, swing_ms, hop_ms),
                  larger(swing_depth(values, count, swing_ms * third, hop_ms),
                         swing_depth(values, count, swing_ms / third, hop_ms)));
}

static void measure_modulation(const struct contour *contour, double hop_ms,
                               struct texture *texture)
{
    size_t n = contour->n_points;
    float *pitches_hz = NEW_ARRAY(float, n);
    float *levels_db = NEW_ARRAY(float, n);
    size_t last_voiced = 0;
    while (!contour->points[last_voiced].voiced)
        last_voiced++;
    for (size_t i = 0; i < n; i++) {
        const struct contour_point *point = &contour->points[i];
        last_voiced = point->voiced ? i : last_voiced;
        pitches_hz[i] = contour->points[last_voiced].pitch_hz;
        float snr = point->voiced ? point->power / (point->noise + 1e-30F) : 0;
        levels_db[i] = DB_PER_DOUBLING * quick_log2(silent_snr + snr);
    }
    for (size_t band = 0; band < N_PITCH_BANDS; band++)
        texture->pitch_depths[band] =
            to_byte(band_depth(pitches_hz, n, band, hop_ms) / PITCH_DEPTH_STEP_HZ);
    for (size_t band = 0; band < N_LEVEL_BANDS; band++)
        texture->level_depths[band] =
            to_byte(band_depth(levels_db, n, band, hop_ms) / LEVEL_DEPTH_STEP_DB);
    free(levels_db);
    free(pitches_hz);
}

struct texture texture_of(const struct spectrogram *spectrogram, struct span span,
                          const struct contour *contour)
{
    struct texture texture;
    measure_beside_ridge(spectrogram, span, contour, &texture);
    measure_modulation(contour, spectrogram->hop_ms, &texture);
    return texture;
}
