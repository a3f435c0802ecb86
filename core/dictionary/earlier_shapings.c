#include "core/dictionary/earlier_shapings.h"

#include "core/dictionary/patch_line.h"
#include "core/dictionary/smoothing.h"

enum {
    WHISTLE_ROWS = EARLIER_WHISTLE_ROWS,
    N_LIMITS = 5,
};

enum movement {
    MOVEMENT_RISES,
    MOVEMENT_FALLS,
    MOVEMENT_TURNS_UP, /* rises after it has fallen */
    MOVEMENT_JUMPS,
    N_MOVEMENTS,
};

/* Blurs and widths are standard deviations. Logarithms are natural. */
static const struct {
    float blur_columns, blur_rows, log_duration_width;
} widths[N_SHAPINGS] = {
    [SHAPING_WHISTLE_2] = {.blur_rows = 3, .log_duration_width = 1.6F},
    [SHAPING_SONG_2] = {.blur_columns = 3, .blur_rows = 0.6F, .log_duration_width = 2},
    [SHAPING_WHISTLE_1] = {.blur_columns = 2.5F, .blur_rows = 2, .log_duration_width = 1},
    [SHAPING_SONG_1] = {.blur_columns = 2, .blur_rows = 0.6F, .log_duration_width = 4},
};
static const float whistle_step_rows = 1.5F;
static const float whistle_pitch_width_rows = 20;
static const float colouring_share = 0.8F;
static const float colouring_blur_rows = 6;
static const float song_1_cutoff = 1.1F; /* times the mean level */
/* Columns are normalised, down to this share of the strongest. */
static const float whistle_1_min_column_share = 0.3F;
/* The limits of movements are tried over limit_spread to either side. */
static const double change_hz = 5000;
static const double jump_hz = 8000;
static const double limit_spread = 0.1;

static struct traits first_traits(enum shaping shaping, const struct patch *patch, float centre_row)
{
    return (struct traits){
        {[TRAIT_DURATION] = logf(patch->duration_ms) / widths[shaping].log_duration_width,
         [TRAIT_PITCH] = centre_row / whistle_pitch_width_rows}};
}

/* Blurs in frequency, and samples n_rows rows from first_row on. */
VECTORISED static void sample_rows(float pooled[SHAPED_COLUMNS][GRID_ROWS], float first_row,
                                   float row_step, size_t n_rows, float blur, float *vector)
{
    for (size_t out = 0; out < n_rows; out++) {
        float weights[GRID_ROWS];
        for (int row = 0; row < GRID_ROWS; row++) {
            float distance = ((float)row - first_row - (float)out * row_step) / blur;
            weights[row] = fabsf(distance) < ROW_BLUR_REACH ? gaussian(distance * distance) : 0;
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

static void find_movements(const struct note_point *points, size_t n, float *movements)
{
    float largest_step_hz = 0;

    for (size_t i = 1; i < n; i++)
        largest_step_hz =
            larger(largest_step_hz, fabsf(points[i].pitch_hz - points[i - 1].pitch_hz));
    for (int limit = 0; limit < N_LIMITS; limit++) {
        double factor = 1 + limit_spread * (2.0 * limit / (N_LIMITS - 1) - 1);
        struct legs legs = legs_find(points, n, factor * change_hz, 0);
        const bool makes[N_MOVEMENTS] = {
            [MOVEMENT_RISES] = legs.n > !legs.first_rises,
            [MOVEMENT_FALLS] = legs.n > legs.first_rises,
            [MOVEMENT_TURNS_UP] = legs.n > 1U + legs.first_rises,
            [MOVEMENT_JUMPS] = largest_step_hz > factor * jump_hz,
        };
        for (size_t movement = 0; movement < N_MOVEMENTS; movement++)
            movements[movement] += (float)makes[movement] / N_LIMITS;
    }
}

VECTORISED struct traits shape_whistle_2(const struct patch *patch, float *vector)
{
    struct patch_line line = patch_line_of(patch);
    float centre_row = vector_sum(line.rows, PATCH_COLUMNS) / PATCH_COLUMNS;
    memset(vector, 0, shapings[SHAPING_WHISTLE_2].dimensions * sizeof *vector);
    for (size_t column = 0; column < PATCH_COLUMNS; column++) {
        float *out = vector + column * SHAPED_COLUMNS / PATCH_COLUMNS * WHISTLE_ROWS;
        float first = centre_row - line.rows[column] - whistle_step_rows * (WHISTLE_ROWS - 1) / 2;
        for (int row = 0; row < WHISTLE_ROWS; row++) {
            float distance =
                (first + whistle_step_rows * (float)row) / widths[SHAPING_WHISTLE_2].blur_rows;
            out[row] += gaussian(distance * distance);
        }
    }
    struct traits traits = first_traits(SHAPING_WHISTLE_2, patch, centre_row);
    find_movements(line.points, line.n_points, traits.values + TRAIT_PITCH + 1);
    return traits;
}

struct traits shape_whistle_1(const struct patch *patch, float *vector)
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
    return first_traits(SHAPING_WHISTLE_1, patch, centre_row);
}

struct traits shape_song_2(const struct patch *patch, float *vector)
{
    float pooled[SHAPED_COLUMNS][GRID_ROWS];
    pool_columns(patch, NULL, widths[SHAPING_SONG_2].blur_columns, pooled);
    float colouring[GRID_ROWS];
    broad_spectrum(pooled, colouring_blur_rows, colouring);
    for (size_t column = 0; column < SHAPED_COLUMNS; column++) {
        float *out = vector + column * GRID_ROWS;
        blur_rows(pooled[column], widths[SHAPING_SONG_2].blur_rows, out);
        for (size_t row = 0; row < GRID_ROWS; row++)
            out[row] -= colouring_share * colouring[row];
    }
    subtract_mean_level(vector, shapings[SHAPING_SONG_2].dimensions, 1);
    return first_traits(SHAPING_SONG_2, patch, 0);
}

struct traits shape_song_1(const struct patch *patch, float *vector)
{
    float pooled[SHAPED_COLUMNS][GRID_ROWS];
    pool_columns(patch, NULL, widths[SHAPING_SONG_1].blur_columns, pooled);
    sample_rows(pooled, 0, 1, GRID_ROWS, widths[SHAPING_SONG_1].blur_rows, vector);
    subtract_mean_level(vector, shapings[SHAPING_SONG_1].dimensions, song_1_cutoff);
    return first_traits(SHAPING_SONG_1, patch, 0);
}

struct traits shape_plain_1(const struct patch *patch, float *vector)
{
    for (size_t column = 0; column < PATCH_COLUMNS; column++)
        for (size_t row = 0; row < GRID_ROWS; row++)
            vector[column * GRID_ROWS + row] = patch->cells[column][row];
    subtract_mean_level(vector, PATCH_CELLS, 1);
    return (struct traits){0};
}
