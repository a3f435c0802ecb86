#include "core/map/slice_features.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <stdlib.h>

/* Plain features. */

enum {
    POSITION_FEATURES = MAP_FEATURES - GRID_ROWS,
    BLUR_PASSES = 24, /* of a 3-row box, which make a Gaussian of 4 rows' deviation */
};
static const float slices_per_position_feature = 2; /* 10 ms */
static const float position_weight = 0.3F;          /* the spectrum has 1 */

static void box_blur(float rows[GRID_ROWS])
{
    float below = 0;
    for (size_t row = 0; row < GRID_ROWS; row++) {
        float own = rows[row];
        rows[row] = (below + own + (row + 1 < GRID_ROWS ? rows[row + 1] : 0)) / 3;
        below = own;
    }
}

/* The position is coded by Gaussian radial basis functions. The first half of those are evenly
 * spaced in time, and the rest ever wider apart, so that a call of seconds still fits. */
void slice_features_plain(const struct map_point *point, bool thin_ridges,
                          float features[MAP_FEATURES])
{
    for (size_t row = 0; row < GRID_ROWS; row++)
        features[row] = point->slice.cells[row];
    for (int pass = 0; thin_ridges && pass < BLUR_PASSES; pass++)
        box_blur(features);
    vector_normalise(features, GRID_ROWS);

    float *code = features + GRID_ROWS;
    float n_linear = POSITION_FEATURES / 2.0F;
    float centre = (float)point->position / slices_per_position_feature;
    if (centre > n_linear)
        centre = n_linear + n_linear * (1 - n_linear / centre);
    for (size_t i = 0; i < POSITION_FEATURES; i++)
        code[i] = expf(-smaller(((float)i - centre) * ((float)i - centre) / 2, 30));
    vector_normalise(code, POSITION_FEATURES);
    for (size_t i = 0; i < POSITION_FEATURES; i++)
        code[i] *= position_weight;
}

/* Features that know the whole call. All weights are relative to the outline of the call, which has
 * at most unit length. */

/* A vector has the slice's progress through its call, then its own sound, then the summary. */
enum {
    OWN_FEATURES = 16,
    SUMMARY_FEATURES = MAP_FEATURES - 1 - OWN_FEATURES,
};
/* The distance from onset to offset is this times the root of the number of slices. With less, each
 * call curls up by itself. With more, a slice is nearer to unlike calls than to its own. */
static const float progress_weight = 0.5F;

static float *own_part(float features[MAP_FEATURES])
{
    return features + 1;
}

/* The first slices of the call may have left the window, and still count towards its length. */
static float call_slices(const struct map_point *points, size_t n)
{
    return (float)points[n - 1].position + 1;
}

static void add_progress_and_summary(const struct map_point *points, size_t n,
                                     const float summary[SUMMARY_FEATURES],
                                     float (*features)[MAP_FEATURES])
{
    float length = call_slices(points, n);
    for (size_t i = 0; i < n; i++) {
        float share = ((float)points[i].position + 0.5F) / length;
        features[i][0] = progress_weight * sqrtf(length) * (share - 0.5F);
        memcpy(own_part(features[i]) + OWN_FEATURES, summary, SUMMARY_FEATURES * sizeof *summary);
    }
}

/* A whistle is summarised by its contour, less its mean pitch, so that two of one form are alike
 * even if they share no frequency. */

enum {
    CONTOUR_POINTS = 8,
};
/* Changes of pitch count in proportion while they are smaller than these, and ever less beyond. A
 * flat call's jitter is thus not blown up, and a deep sweep is like a deeper one. */
static const float contour_knee_rows = 3;
static const float travel_knee_rows = 2;
static const float travel_weight = 0.6F;
static const float peak_weight = 0.6F;
static const float jump_weight = 0.3F;
static const float ridge_width_weight = 0.7F;
static const float whistle_duration_weight = 0.3F;
static const float own_contour_weight = 0.2F;
static const float pitch_weight_per_row = 0.015F;

/* Writes the pitch of each slice in rows, drawn straight across silent ones. Returns the mean
 * logarithm of the ridge's width, which grows with modulation too fast for the slices to follow. */
static float trace_ridge(const struct map_point *points, size_t n, float *pitches)
{
    float log_widths = 0;
    size_t n_voiced = 0, n_traced = 0;
    for (size_t i = 0; i < n; i++) {
        double mass = 0, moment = 0, square = 0;
        for (int row = 0; row < GRID_ROWS; row++) {
            double level = points[i].slice.cells[row];
            mass += level;
            moment += level * row;
            square += level * row * row;
        }
        if (mass == 0)
            continue;
        double centre = moment / mass;
        log_widths += (float)log(0.5 + sqrt(fmax(0, square / mass - centre * centre)));
        n_voiced++;
        for (; n_traced <= i; n_traced++) {
            float last = n_traced ? pitches[n_traced - 1] : (float)centre;
            pitches[n_traced] = last + ((float)centre - last) / (float)(i + 1 - n_traced);
        }
    }
    for (; n_traced < n; n_traced++)
        pitches[n_traced] = n_traced ? pitches[n_traced - 1] : 0;
    return n_voiced ? log_widths / (float)n_voiced : 0;
}

static float compress_travel(float rows)
{
    return log1pf(rows / travel_knee_rows);
}

/* Writes what a few points of the contour would miss, and returns the end of what it wrote. */
static float *describe_travel(const float *pitches, size_t n, float *summary)
{
    float rise = 0, fall = 0, jump = 0, peak = pitches[0];
    for (size_t i = 1; i < n; i++) {
        float change = pitches[i] - pitches[i - 1];
        rise += larger(change, 0);
        fall += larger(-change, 0);
        jump = larger(jump, fabsf(change));
        peak = larger(peak, pitches[i]);
    }
    *summary++ = travel_weight * compress_travel(rise);
    *summary++ = travel_weight * compress_travel(fall);
    *summary++ = jump_weight * compress_travel(jump);
    *summary++ = peak_weight * compress_travel(peak - pitches[0]);
    *summary++ = peak_weight * compress_travel(peak - pitches[n - 1]);
    return summary;
}

void slice_features_of_whistle(const struct map_point *points, size_t n,
                               float (*features)[MAP_FEATURES])
{
    assert(n > 0);
    float *pitches = NEW_ARRAY(float, n);
    float log_width = trace_ridge(points, n, pitches);

    float summary[SUMMARY_FEATURES] = {0};
    for (size_t i = 0; i < CONTOUR_POINTS; i++) {
        float at = (float)(i * (n - 1)) / (CONTOUR_POINTS - 1);
        size_t before = (size_t)at, after = size_min(before + 1, n - 1);
        summary[i] = pitches[before] + (at - (float)before) * (pitches[after] - pitches[before]);
    }
    float mean = vector_sum(summary, CONTOUR_POINTS) / CONTOUR_POINTS;
    for (size_t i = 0; i < CONTOUR_POINTS; i++)
        summary[i] -= mean;
    float scale = 1 / sqrtf(vector_dot(summary, summary, CONTOUR_POINTS) / CONTOUR_POINTS +
                            contour_knee_rows * contour_knee_rows);
    for (size_t i = 0; i < CONTOUR_POINTS; i++)
        summary[i] *= scale / sqrtf(CONTOUR_POINTS);
    float *rest = describe_travel(pitches, n, summary + CONTOUR_POINTS);
    rest[0] = ridge_width_weight * log_width;
    rest[1] = whistle_duration_weight * logf(call_slices(points, n));

    memset(features, 0, n * sizeof *features);
    for (size_t i = 0; i < n; i++) {
        own_part(features[i])[0] = own_contour_weight * scale * (pitches[i] - mean);
        own_part(features[i])[1] = pitch_weight_per_row * pitches[i];
    }
    add_progress_and_summary(points, n, summary, features);
    free(pitches);
}

/* A syllable is summarised by the first terms of the two-dimensional cosine transform of its
 * spectrogram, which amount to a smoothed picture of it. */

enum {
    SPECTRUM_TERMS = 32,
};
/* How many terms in frequency are kept for each term in time. The mean spectrum has the most, so
 * that it resolves harmonics. With the duration they fill the summary. */
static const size_t spectrum_terms_by_time[] = {SPECTRUM_TERMS, 16, 12, 10, 8};
/* The overall level depends on where the bird sits, so it counts for less than the rest. */
static const float level_weight = 0.3F;
static const float syllable_duration_weight = 0.7F;
static const float own_spectrum_weight = 0.2F;

/* The weight of cell i of n in a term of the cosine transform. It is the integral over the cell, so
 * a call of two slices gets the same terms as a longer one of the same form. */
static float cosine_weight(size_t term, size_t i, size_t n)
{
    if (!term)
        return 1 / (float)n;
    float turn = (float)M_PI * (float)term;
    return (float)M_SQRT2 *
           (sinf(turn * (float)(i + 1) / (float)n) - sinf(turn * (float)i / (float)n)) / turn;
}

static void transform_spectra(const struct map_point *points, size_t n,
                              float (*spectra)[SPECTRUM_TERMS])
{
    for (size_t row = 0; row < GRID_ROWS; row++) {
        float weights[SPECTRUM_TERMS];
        for (size_t term = 0; term < SPECTRUM_TERMS; term++)
            weights[term] = cosine_weight(term, row, GRID_ROWS);
        for (size_t i = 0; i < n; i++)
            for (size_t term = 0; term < SPECTRUM_TERMS; term++)
                spectra[i][term] += weights[term] * (float)points[i].slice.cells[row];
    }
}

void slice_features_of_syllable(const struct map_point *points, size_t n,
                                float (*features)[MAP_FEATURES])
{
    assert(n > 0);
    float(*spectra)[SPECTRUM_TERMS] = memory_zeroed(n, sizeof *spectra);
    transform_spectra(points, n, spectra);

    float summary[SUMMARY_FEATURES] = {0};
    size_t n_terms = 0;
    for (size_t time = 0; time < COUNT_OF(spectrum_terms_by_time); time++) {
        for (size_t i = 0; i < n; i++) {
            float weight = cosine_weight(time, i, n);
            for (size_t term = 0; term < spectrum_terms_by_time[time]; term++)
                summary[n_terms + term] += weight * spectra[i][term];
        }
        n_terms += spectrum_terms_by_time[time];
    }
    assert(n_terms + 1 == SUMMARY_FEATURES);
    float mean_level = summary[0];
    summary[0] *= level_weight;
    float length = vector_normalise(summary, n_terms);
    summary[n_terms] = syllable_duration_weight * logf(call_slices(points, n));

    float scale = length > 0 ? own_spectrum_weight / length : 0;
    for (size_t i = 0; i < n; i++) {
        spectra[i][0] -= mean_level;
        for (size_t term = 0; term < OWN_FEATURES; term++)
            own_part(features[i])[term] = scale * spectra[i][term];
    }
    add_progress_and_summary(points, n, summary, features);
    free(spectra);
}
