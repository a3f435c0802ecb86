#include "core/dictionary/shaping.h"

#include "core/dictionary/paper_patch.h"
#include "core/numbers.h"

enum {
    SHAPED_COLUMNS = 16,
    WHISTLE_ROWS = 32,
};

const struct shaping_id shaping_ids[N_SHAPINGS] = {
    [SHAPING_WHISTLE] = {"whistle", 2}, [SHAPING_SONG] = {"song", 2},
    [SHAPING_PLAIN] = {"plain", 2},     [SHAPING_WHISTLE_1] = {"whistle", 1},
    [SHAPING_SONG_1] = {"song", 1},     [SHAPING_PLAIN_1] = {"plain", 1},
};

/* Blurs and widths are standard deviations. Logarithms are natural. */
static const struct {
    float blur_columns, blur_rows, log_duration_width;
} widths[N_SHAPINGS] = {
    [SHAPING_WHISTLE] = {.blur_rows = 3, .log_duration_width = 1.6F},
    [SHAPING_SONG] = {.blur_columns = 3, .blur_rows = 0.6F, .log_duration_width = 2},
    [SHAPING_WHISTLE_1] = {.blur_columns = 2.5F, .blur_rows = 2, .log_duration_width = 1},
    [SHAPING_SONG_1] = {.blur_columns = 2, .blur_rows = 0.6F, .log_duration_width = 4},
};
static const float whistle_step_rows = 1.5F;
static const float whistle_pitch_width_rows = 20;
/* Where the blurs are truncated, in standard deviations. */
static const float column_blur_reach = 3;
static const float row_blur_reach = 4;

/* The room, and where the bird sits in it, colour the spectrum broadly. So this share of a
 * syllable's broad spectrum is taken off, as in cepstral mean subtraction. */
static const float colouring_share = 0.8F;
static const float colouring_blur_rows = 6;

static const float song_1_cutoff = 1.1F; /* times the mean level */
/* Columns are normalised, down to this share of the strongest. */
static const float whistle_1_min_column_share = 0.3F;

static const float max_copy_pitch_rows = 0.25F;
static const float max_copy_log_duration = 0.04F;

static bool is_for_whistles(enum shaping shaping)
{
    return shaping == SHAPING_WHISTLE || shaping == SHAPING_WHISTLE_1;
}

static bool is_plain(enum shaping shaping)
{
    return shaping == SHAPING_PLAIN || shaping == SHAPING_PLAIN_1;
}

size_t shaping_dimensions(enum shaping shaping)
{
    if (is_plain(shaping))
        return PATCH_CELLS;
    return (size_t)SHAPED_COLUMNS * (is_for_whistles(shaping) ? WHISTLE_ROWS : GRID_ROWS);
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

/* Subtracts a multiple of the mean, and clips at zero. Otherwise the level that all calls share
 * would dominate the cosine. */
static void subtract_mean_level(float *vector, size_t count, float times_mean)
{
    float level = times_mean * vector_sum(vector, count) / (float)count;
    for (size_t i = 0; i < count; i++)
        vector[i] = larger(vector[i] - level, 0);
}

VECTORISED static struct traits shape_whistle(const struct patch *patch, float *vector)
{
    struct patch_line line = patch_line_of(patch);
    float centre_row = vector_sum(line.rows, PATCH_COLUMNS) / PATCH_COLUMNS;
    memset(vector, 0, shaping_dimensions(SHAPING_WHISTLE) * sizeof *vector);
    for (size_t column = 0; column < PATCH_COLUMNS; column++) {
        float *out = vector + column * SHAPED_COLUMNS / PATCH_COLUMNS * WHISTLE_ROWS;
        float first = centre_row - line.rows[column] - whistle_step_rows * (WHISTLE_ROWS - 1) / 2;
        for (int row = 0; row < WHISTLE_ROWS; row++) {
            float distance =
                (first + whistle_step_rows * (float)row) / widths[SHAPING_WHISTLE].blur_rows;
            out[row] += gaussian(distance * distance);
        }
    }
    struct traits traits = {.values[TRAIT_PITCH] = centre_row / whistle_pitch_width_rows};
    memcpy(traits.values + TRAIT_FIRST_MOVEMENT, line.movements, sizeof line.movements);
    return traits;
}

static struct traits shape_whistle_1(const struct patch *patch, float *vector)
{
    float scales[PATCH_COLUMNS];
    for (size_t column = 0; column < PATCH_COLUMNS; column++) {
        int sum = 1;
        for (size_t row = 0; row < GRID_ROWS; row++)
            sum += patch->cells[column][row];
        scales[column] = (float)sum;
    }
    float min = whistle_1_min_column_share * scales[vector_peak(scales, PATCH_COLUMNS)];
    for (size_t column = 0; column < PATCH_COLUMNS; column++)
        scales[column] = 1 / larger(scales[column], min);
    float pooled[SHAPED_COLUMNS][GRID_ROWS];
    pool_columns(patch, scales, widths[SHAPING_WHISTLE_1].blur_columns, pooled);

    float mass = 1e-9F;
    float moment = 0;
    for (size_t column = 0; column < SHAPED_COLUMNS; column++)
        for (size_t row = 0; row < GRID_ROWS; row++) {
            mass += pooled[column][row];
            moment += pooled[column][row] * (float)row;
        }
    float centre_row = moment / mass;
    sample_rows(pooled, centre_row - whistle_step_rows * (WHISTLE_ROWS - 1) / 2, whistle_step_rows,
                WHISTLE_ROWS, widths[SHAPING_WHISTLE_1].blur_rows, vector);
    return (struct traits){.values[TRAIT_PITCH] = centre_row / whistle_pitch_width_rows};
}

/* A Gaussian blur that repeats the first and last rows beyond the edges. */
VECTORISED static void blur_rows(const float *rows, float blur, float *restrict blurred)
{
    int reach = (int)(row_blur_reach * blur);
    float padded[3 * GRID_ROWS];
    for (size_t row = 0; row < GRID_ROWS; row++) {
        padded[row] = rows[0];
        padded[GRID_ROWS + row] = rows[row];
        padded[(size_t)2 * GRID_ROWS + row] = rows[GRID_ROWS - 1];
        blurred[row] = 0;
    }
    float total = 0;
    for (int offset = -reach; offset <= reach; offset++) {
        float weight = gaussian((float)(offset * offset) / (blur * blur));
        total += weight;
        for (int row = 0; row < GRID_ROWS; row++)
            blurred[row] += weight * padded[GRID_ROWS + row + offset];
    }
    for (size_t row = 0; row < GRID_ROWS; row++)
        blurred[row] /= total;
}

static void shape_song(const struct patch *patch, float *vector)
{
    float pooled[SHAPED_COLUMNS][GRID_ROWS];
    pool_columns(patch, NULL, widths[SHAPING_SONG].blur_columns, pooled);
    float mean[GRID_ROWS] = {0};
    for (size_t column = 0; column < SHAPED_COLUMNS; column++)
        for (size_t row = 0; row < GRID_ROWS; row++)
            mean[row] += pooled[column][row] / SHAPED_COLUMNS;
    float colouring[GRID_ROWS];
    blur_rows(mean, colouring_blur_rows, colouring);
    for (size_t column = 0; column < SHAPED_COLUMNS; column++) {
        float *out = vector + column * GRID_ROWS;
        blur_rows(pooled[column], widths[SHAPING_SONG].blur_rows, out);
        for (size_t row = 0; row < GRID_ROWS; row++)
            out[row] -= colouring_share * colouring[row];
    }
    subtract_mean_level(vector, shaping_dimensions(SHAPING_SONG), 1);
}

static void shape_song_1(const struct patch *patch, float *vector)
{
    float pooled[SHAPED_COLUMNS][GRID_ROWS];
    pool_columns(patch, NULL, widths[SHAPING_SONG_1].blur_columns, pooled);
    sample_rows(pooled, 0, 1, GRID_ROWS, widths[SHAPING_SONG_1].blur_rows, vector);
    subtract_mean_level(vector, shaping_dimensions(SHAPING_SONG_1), song_1_cutoff);
}

static void shape_plain_1(const struct patch *patch, float *vector)
{
    for (size_t column = 0; column < PATCH_COLUMNS; column++)
        for (size_t row = 0; row < GRID_ROWS; row++)
            vector[column * GRID_ROWS + row] = patch->cells[column][row];
    subtract_mean_level(vector, PATCH_CELLS, 1);
}

struct traits shape_patch(enum shaping shaping, const struct patch *patch, float *vector)
{
    struct traits traits = {0};
    if (is_for_whistles(shaping))
        traits = (shaping == SHAPING_WHISTLE ? shape_whistle : shape_whistle_1)(patch, vector);
    else if (is_plain(shaping))
        (shaping == SHAPING_PLAIN ? paper_patch_prepare : shape_plain_1)(patch, vector);
    else
        (shaping == SHAPING_SONG ? shape_song : shape_song_1)(patch, vector);
    if (!is_plain(shaping))
        traits.values[TRAIT_DURATION] =
            logf(patch->duration_ms) / widths[shaping].log_duration_width;
    /* An empty patch still needs unit length. It gets a corner cell, which calls hardly use. */
    if (vector_normalise(vector, shaping_dimensions(shaping)) == 0)
        vector[0] = 1;
    return traits;
}

bool whistles_are_copies(enum shaping shaping, struct traits a, struct traits b)
{
    float rows = fabsf(a.values[TRAIT_PITCH] - b.values[TRAIT_PITCH]) * whistle_pitch_width_rows;
    float log_duration = fabsf(a.values[TRAIT_DURATION] - b.values[TRAIT_DURATION]) *
                         widths[shaping].log_duration_width;
    return is_for_whistles(shaping) && rows < max_copy_pitch_rows &&
           log_duration < max_copy_log_duration;
}
