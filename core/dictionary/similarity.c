#include "core/dictionary/similarity.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <stdlib.h>

enum {
    SHAPED_COLUMNS = 16,
    WHISTLE_ROWS = 32,
};

const struct shaping_id shaping_ids[N_SHAPINGS] = {
    [SHAPING_WHISTLE] = {"whistle", 1},
    [SHAPING_SONG] = {"song", 1},
    [SHAPING_PLAIN] = {"plain", 1},
};

/* Blurs and widths are standard deviations. Logarithms are natural. */
static const float song_blur_columns = 2;
static const float song_blur_rows = 0.6F;
static const float song_log_duration_width = 4;
/* Times the mean level. Without the cut-off, the level that all syllables share would dominate the
 * cosine. */
static const float song_cutoff = 1.1F;
static const float whistle_blur_columns = 2.5F;
static const float whistle_blur_rows = 2;
static const float whistle_step_rows = 1.5F;
static const float whistle_log_duration_width = 1;
static const float whistle_pitch_width_rows = 20;
/* A whistle's columns are normalised, down to this share of the strongest, so that types follow its
 * contour and not its loudness envelope. */
static const float min_column_share = 0.3F;
/* Where the blurs are truncated, in standard deviations. */
static const float column_blur_reach = 3;
static const float row_blur_reach = 4;

/* Calls this similar are copies. */
static const float sure_copy_similarity = 0.996F;
/* A thin contour's patch differs at each playback, but its pitch and duration hardly do. */
static const float max_copy_pitch_rows = 0.25F;
static const float max_copy_log_duration = 0.04F;

size_t shaping_dimensions(enum shaping shaping)
{
    if (shaping == SHAPING_PLAIN)
        return PATCH_CELLS;
    return (size_t)SHAPED_COLUMNS * (shaping == SHAPING_WHISTLE ? WHISTLE_ROWS : GRID_ROWS);
}

struct features features_create(enum shaping shaping, size_t n)
{
    size_t dimensions = shaping_dimensions(shaping);
    return (struct features){.shaping = shaping,
                             .n = n,
                             .dimensions = dimensions,
                             .vectors = NEW_ARRAY(float, n *dimensions),
                             .traits = NEW_ARRAY(struct traits, n)};
}

void features_free(struct features *features)
{
    free(features->vectors);
    free(features->traits);
}

/* exp(-squared / 2), within 0.35%. The factor is log2(e) / 2, and the exponent is capped at 60 to
 * stay in the range of quick_exp2. */
static inline float gaussian(float squared)
{
    return 1 / quick_exp2(60 - positive_part(60 - 0.72135F * squared));
}

/* Blurs in time and keeps SHAPED_COLUMNS columns, scaling each column of the patch first. */
VECTORISED static void pool_columns(const struct patch *patch, const float *scales, float blur,
                                    float pooled[SHAPED_COLUMNS][GRID_ROWS])
{
    memset(pooled, 0, SHAPED_COLUMNS * sizeof *pooled);
    for (size_t out = 0; out < SHAPED_COLUMNS; out++) {
        float centre = ((float)out + 0.5F) * PATCH_COLUMNS / SHAPED_COLUMNS - 0.5F;
        float total = 0;
        for (size_t column = 0; column < PATCH_COLUMNS; column++) {
            float distance = ((float)column - centre) / blur;
            if (fabsf(distance) > column_blur_reach)
                continue;
            float weight = gaussian(distance * distance);
            total += weight;
            weight *= scales ? scales[column] : 1;
            for (size_t row = 0; row < GRID_ROWS; row++)
                pooled[out][row] += weight * (float)patch->cells[column][row];
        }
        for (size_t row = 0; row < GRID_ROWS; row++)
            pooled[out][row] /= total;
    }
}

/* Blurs in frequency, and samples n_rows rows from first_row on. */
VECTORISED static void sample_rows(float pooled[SHAPED_COLUMNS][GRID_ROWS], float first_row,
                                   float row_step, size_t n_rows, float blur, float *vector)
{
    for (size_t out = 0; out < n_rows; out++) {
        float weights[GRID_ROWS];
        for (int row = 0; row < GRID_ROWS; row++) {
            float distance = ((float)row - first_row - (float)out * row_step) / blur;
            weights[row] = fabsf(distance) < row_blur_reach ? gaussian(distance * distance) : 0;
        }
        for (size_t column = 0; column < SHAPED_COLUMNS; column++)
            vector[column * n_rows + out] = vector_dot(weights, pooled[column], GRID_ROWS);
    }
}

/* Subtracts a multiple of the mean, and clips at zero. */
static void subtract_mean_level(float *vector, size_t count, float times_mean)
{
    float level = times_mean * vector_sum(vector, count) / (float)count;
    for (size_t i = 0; i < count; i++)
        vector[i] = larger(vector[i] - level, 0);
}

static struct traits shape_whistle(const struct patch *patch, float *vector)
{
    float scales[PATCH_COLUMNS];
    for (size_t column = 0; column < PATCH_COLUMNS; column++) {
        int sum = 1;
        for (size_t row = 0; row < GRID_ROWS; row++)
            sum += patch->cells[column][row];
        scales[column] = (float)sum;
    }
    float min = min_column_share * scales[vector_peak(scales, PATCH_COLUMNS)];
    for (size_t column = 0; column < PATCH_COLUMNS; column++)
        scales[column] = 1 / larger(scales[column], min);
    float pooled[SHAPED_COLUMNS][GRID_ROWS];
    pool_columns(patch, scales, whistle_blur_columns, pooled);

    float mass = 1e-9F;
    float moment = 0;
    for (size_t column = 0; column < SHAPED_COLUMNS; column++)
        for (size_t row = 0; row < GRID_ROWS; row++) {
            mass += pooled[column][row];
            moment += pooled[column][row] * (float)row;
        }
    float centre_row = moment / mass;
    sample_rows(pooled, centre_row - whistle_step_rows * (WHISTLE_ROWS - 1) / 2, whistle_step_rows,
                WHISTLE_ROWS, whistle_blur_rows, vector);
    return (struct traits){logf(patch->duration_ms) / whistle_log_duration_width,
                           centre_row / whistle_pitch_width_rows};
}

static struct traits shape_song(const struct patch *patch, float *vector)
{
    float pooled[SHAPED_COLUMNS][GRID_ROWS];
    pool_columns(patch, NULL, song_blur_columns, pooled);
    sample_rows(pooled, 0, 1, GRID_ROWS, song_blur_rows, vector);
    subtract_mean_level(vector, shaping_dimensions(SHAPING_SONG), song_cutoff);
    return (struct traits){.duration = logf(patch->duration_ms) / song_log_duration_width};
}

static struct traits shape_plain(const struct patch *patch, float *vector)
{
    for (size_t column = 0; column < PATCH_COLUMNS; column++)
        for (size_t row = 0; row < GRID_ROWS; row++)
            vector[column * GRID_ROWS + row] = patch->cells[column][row];
    subtract_mean_level(vector, PATCH_CELLS, 1);
    return (struct traits){0};
}

struct traits shape_patch(enum shaping shaping, const struct patch *patch, float *vector)
{
    struct traits traits = shaping == SHAPING_WHISTLE ? shape_whistle(patch, vector)
                           : shaping == SHAPING_SONG  ? shape_song(patch, vector)
                                                      : shape_plain(patch, vector);
    /* An empty patch still needs unit length. It gets a corner cell, which calls hardly use. */
    if (vector_normalise(vector, shaping_dimensions(shaping)) == 0)
        vector[0] = 1;
    return traits;
}

static inline float kernel(struct traits a, struct traits b)
{
    float duration = a.duration - b.duration;
    float pitch = a.pitch - b.pitch;
    /* The rational quadratic kernel (1 + x / 64)^-64, with x half the squared distance. It is
     * positive semidefinite, close to exp(-x), and needs no call to the maths library. */
    float factor = 1 / (1 + (duration * duration + pitch * pitch) / 128);
    for (int squaring = 0; squaring < 6; squaring++)
        factor *= factor;
    return factor;
}

size_t features_nearest(const struct features *features, const float *vector, struct traits traits,
                        float *similarity)
{
    assert(features->n > 0);
    size_t nearest = 0;
    *similarity = 0;
    for (size_t index = 0; index < features->n; index++) {
        float cosine = vector_dot(features_vector(features, index), vector, features->dimensions);
        float own = cosine * kernel(features->traits[index], traits);
        if (own > *similarity) {
            *similarity = own;
            nearest = index;
        }
    }
    return nearest;
}

bool features_are_copies(const struct features *features, size_t a, size_t b, float similarity)
{
    if (similarity >= sure_copy_similarity)
        return true;
    struct traits first = features->traits[a];
    struct traits second = features->traits[b];
    return features->shaping == SHAPING_WHISTLE &&
           fabsf(first.pitch - second.pitch) * whistle_pitch_width_rows < max_copy_pitch_rows &&
           fabsf(first.duration - second.duration) * whistle_log_duration_width <
               max_copy_log_duration;
}

VECTORISED static void apply_kernel(float *restrict row, const struct traits *traits, size_t n,
                                    struct traits own)
{
    for (size_t other = 0; other < n; other++)
        row[other] *= kernel(own, traits[other]);
}

struct gram features_gram(const struct features *features)
{
    struct gram gram = gram_of(features->vectors, features->n, features->dimensions);
    for (size_t call = 0; call < features->n; call++)
        apply_kernel(gram_row(&gram, call), features->traits, features->n, features->traits[call]);
    return gram;
}

void features_average(const struct features *features, const int *groups, struct features *means)
{
    float *counts = NEW_ARRAY(float, means->n);
    for (size_t call = 0; call < features->n; call++) {
        if (groups[call] < 0)
            continue;
        size_t group = (size_t)groups[call];
        const float *vector = features_vector(features, call);
        float *sum = features_vector(means, group);
        for (size_t i = 0; i < features->dimensions; i++)
            sum[i] += vector[i];
        means->traits[group].duration += features->traits[call].duration;
        means->traits[group].pitch += features->traits[call].pitch;
        counts[group]++;
    }
    for (size_t group = 0; group < means->n; group++) {
        vector_normalise(features_vector(means, group), means->dimensions);
        means->traits[group].duration /= larger(counts[group], 1);
        means->traits[group].pitch /= larger(counts[group], 1);
    }
    free(counts);
}
