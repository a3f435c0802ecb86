#include "core/measure/distortion.h"

enum {
    LOWEST_BIN = 4,        /* Below about 2 kHz there is only rumble. */
    TURNING_BINS = 3,      /* A contour that is mirrored comes this near to the top of the band. */
    APPROACH_BINS = 5,     /* It is still rising by so much... */
    APPROACH_COLUMNS = 24, /* ...in so many columns, where a chevron would level off. */
};
/* A sine spends a sixth of its time near its peak, and one that is cut by 2.5 dB this much. */
static const float min_flat_share = 0.45F;
static const float ceiling_share = 0.98F;
static const double min_flat_ms = 3;
/* A whistle may sound during a loud squeak, but not begin and end with it. */
static const double min_distorted_share = 0.85;

static float highest_peak(const struct spectrogram *spectrogram, struct span span)
{
    float highest = 0;
    for (uint64_t column = span.first; column < span.end; column++)
        highest = larger(highest, *spectrogram_column(spectrogram, column).peak);
    return highest;
}

bool span_is_clipped(const struct spectrogram *spectrogram, struct span span)
{
    float ceiling = highest_peak(spectrogram, span);
    size_t n_flat = 0;
    for (uint64_t column = span.first; column < span.end; column++) {
        struct column cells = spectrogram_column(spectrogram, column);
        n_flat += *cells.peak > ceiling_share * ceiling && *cells.flat_share >= min_flat_share;
    }
    return is_at_full_scale(ceiling) || (double)n_flat * spectrogram->hop_ms >= min_flat_ms;
}

bool contour_is_distortion(const struct spectrogram *spectrogram, struct span span,
                           const struct contour *contour)
{
    if (spectrogram->low_bin <= LOWEST_BIN)
        return false;
    size_t n_below = spectrogram->low_bin - LOWEST_BIN;
    size_t n_voiced = 0;
    size_t n_distorted = 0;
    for (size_t i = 0; i < contour->n_points; i++) {
        const struct contour_point *point = &contour->points[i];
        const float *below = spectrogram_column(spectrogram, span.first + i).power + LOWEST_BIN;
        n_voiced += point->voiced;
        n_distorted += point->voiced && below[vector_peak(below, n_below)] > point->power;
    }
    return (double)n_distorted >= min_distorted_share * (double)n_voiced;
}

/* Returns whether the contour is well below the top a little to this side of the point. */
static bool falls_away(const struct contour *contour, size_t top, long direction)
{
    for (long i = (long)top, n = 0; i >= 0 && i < (long)contour->n_points && n < APPROACH_COLUMNS;
         i += direction, n++) {
        const struct contour_point *point = &contour->points[i];
        if (point->voiced && point->bin + APPROACH_BINS <= contour->points[top].bin)
            return point->bin + 4 * (size_t)APPROACH_BINS > contour->points[top].bin;
    }
    return false;
}

static float mean_power(const struct contour *contour, size_t first, size_t end)
{
    float sum = 0;
    float n = 1e-9F;
    for (const struct contour_point *point = contour->points + first; point < contour->points + end;
         point++) {
        sum += point->voiced ? point->power : 0;
        n += (float)point->voiced;
    }
    return sum / n;
}

void contour_unfold(const struct spectrogram *spectrogram, struct contour *contour)
{
    if (spectrogram->high_bin + 2 * (size_t)TURNING_BINS + 2 < spectrogram->window_frames / 2)
        return;
    /* These are the first and the last point at the top. Between them the sound is out of the band.
     */
    size_t first = contour->n_points;
    size_t last = 0;
    for (size_t i = 0; i < contour->n_points; i++)
        if (contour->points[i].voiced &&
            contour->points[i].bin + TURNING_BINS >= spectrogram->high_bin) {
            first = size_min(first, i);
            last = i;
        }
    if (first > last || last - first > 2 * (size_t)APPROACH_COLUMNS ||
        !falls_away(contour, first, -1) || !falls_away(contour, last, 1))
        return;
    /* A recorder's filter weakens the mirror image. If that does not tell, the call is taken to
     * rise. */
    bool begins_above =
        mean_power(contour, last, contour->n_points) > 2 * mean_power(contour, 0, first + 1);
    for (size_t i = 0; i < contour->n_points; i++) {
        struct contour_point *point = &contour->points[i];
        if (begins_above ? 2 * i < first + last : 2 * i > first + last)
            point->pitch_hz = (float)spectrogram->rate_hz - point->pitch_hz;
    }
}
