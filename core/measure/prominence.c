#include "core/measure/prominence.h"

enum {
    /* A point's sides are the bins at these distances from it: about 2 to 5 kHz. */
    NEAREST_SIDE_BIN = 4,
    FARTHEST_SIDE_BIN = 10,
};
/* The highest peak of a column of noise is about so far above its sides. */
static const float chance_db = 7;
/* A column counts for no more than this, so that one click proves nothing. */
static const float max_prominence_db = 16;
static const float prominent_db_ms = 25;
/* Low whistles are pure. A mouse's high calls can be a band of hiss, and so need no prominence. */
static const double pure_below_hz = 30e3;
static const double any_above_hz = 45e3;
/* If the sides are below this multiple of the detector's noise, it has allowed for them. Less
 * prominence is then enough, so that faint calls are kept. */
static const float plain_db_ms = 5;
static const float max_plain_side_ratio = 1.5F;

struct prominence {
    float db_ms; /* This is the peak of a CUSUM of the decibels beyond chance. */
    float side_ratio, mean_hz;
};

static float mean_of_bins(const float *values, size_t first, size_t end)
{
    return end > first ? vector_sum(values + first, end - first) / (float)(end - first) : 0;
}

static float louder_side(const struct spectrogram *spectrogram, const float *values, size_t bin)
{
    return larger(
        mean_of_bins(values, size_less(bin, FARTHEST_SIDE_BIN),
                     size_less(bin + 1, NEAREST_SIDE_BIN)),
        mean_of_bins(values, bin + NEAREST_SIDE_BIN,
                     size_min(bin + FARTHEST_SIDE_BIN + 1, spectrogram->window_frames / 2)));
}

static struct prominence prominence_of(const struct spectrogram *spectrogram, struct span span,
                                       const struct contour *contour)
{
    struct prominence result = {0};
    float sum_db_ms = 0;
    float n_voiced = 0;
    for (size_t i = 0; i < contour->n_points; i++) {
        const struct contour_point *point = &contour->points[i];
        if (!point->voiced)
            continue;
        struct column column = spectrogram_column(spectrogram, span.first + i);
        float ridge = mean_of_bins(column.power, point->bin - 1,
                                   size_min(point->bin + 2, spectrogram->n_bins));
        float side = louder_side(spectrogram, column.power, point->bin) + 1e-30F;
        float db = smaller(DB_PER_DOUBLING * quick_log2(ridge / side + 1e-9F), max_prominence_db);
        sum_db_ms = positive_part(sum_db_ms + (db - chance_db) * (float)spectrogram->hop_ms);
        result.db_ms = larger(result.db_ms, sum_db_ms);
        result.side_ratio += side / louder_side(spectrogram, column.noise, point->bin);
        result.mean_hz += point->pitch_hz;
        n_voiced++;
    }
    result.side_ratio /= n_voiced;
    result.mean_hz /= n_voiced;
    return result;
}

bool contour_is_prominent(const struct spectrogram *spectrogram, struct span span,
                          const struct contour *contour)
{
    return prominence_of(spectrogram, span, contour).db_ms >= prominent_db_ms;
}

bool contour_is_noise(const struct spectrogram *spectrogram, struct span span,
                      const struct contour *contour)
{
    struct prominence prominence = prominence_of(spectrogram, span, contour);
    double purity =
        clamp((any_above_hz - prominence.mean_hz) / (any_above_hz - pure_below_hz), 0, 1);
    bool is_plain = prominence.side_ratio < max_plain_side_ratio;
    return prominence.db_ms < purity * (is_plain ? plain_db_ms : prominent_db_ms);
}
