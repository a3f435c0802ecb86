#include "core/dictionary/song_shaping.h"

#include "core/dictionary/smoothing.h"

enum {
    N_CELLS = SHAPED_COLUMNS * GRID_ROWS,
    LOUDEST_ONE_IN = 50, /* of the cells, which give the syllable's level */
    /* Cells further below that level count as silence, so a louder rendition shows no more. */
    RANGE_STEPS = 35,
};

static const float blur_columns = 5;
/* A change of pitch moves a harmonic in proportion to its frequency, so the blur grows with it. */
static const float lowest_blur_rows = 0.7F;
static const float blur_growth = 0.035F;
/* The room, and where the bird sits in it, colour the spectrum broadly. So this share of a
 * syllable's broad spectrum is taken off, as in cepstral mean subtraction. */
static const float colouring_share = 0.65F;
static const float colouring_blur_rows = 3;
/* Echo changes the envelope, of which this share is taken off likewise. */
static const float envelope_share = 0.5F;
/* In standard deviations below the mean. Without a cutoff, the level that all syllables share would
 * dominate the cosine. */
static const float cutoff_deviations = 1;
static const float log_duration_width = 1.4F;

VECTORISED static struct patch limit_range(const struct patch *patch)
{
    uint16_t counts[UINT8_MAX + 1] = {0};
    for (size_t column = 0; column < PATCH_COLUMNS; column++)
        for (size_t row = 0; row < GRID_ROWS; row++)
            counts[patch->cells[column][row]]++;
    size_t level = UINT8_MAX;
    for (size_t n_louder = counts[level]; n_louder < PATCH_CELLS / LOUDEST_ONE_IN;)
        n_louder += counts[--level];
    uint8_t floor = (uint8_t)size_less(level, RANGE_STEPS);
    struct patch limited = *patch;
    for (size_t column = 0; column < PATCH_COLUMNS; column++)
        for (size_t row = 0; row < GRID_ROWS; row++) {
            uint8_t cell = patch->cells[column][row];
            limited.cells[column][row] = cell > floor ? cell - floor : 0;
        }
    return limited;
}

VECTORISED static void blur_frequency(float pooled[SHAPED_COLUMNS][GRID_ROWS], float *vector)
{
    for (int out = 0; out < GRID_ROWS; out++) {
        float weights[GRID_ROWS];
        float per_row = 1 / (lowest_blur_rows + blur_growth * (float)out);
        for (int row = 0; row < GRID_ROWS; row++) {
            float distance = (float)(row - out) * per_row;
            weights[row] = gaussian(distance * distance);
        }
        float total = vector_sum(weights, GRID_ROWS);
        for (int column = 0; column < SHAPED_COLUMNS; column++)
            vector[column * GRID_ROWS + out] =
                vector_dot(weights, pooled[column], GRID_ROWS) / total;
    }
}

VECTORISED static void cut_off(float *vector)
{
    float mean = vector_sum(vector, N_CELLS) / N_CELLS;
    float variance = positive_part(vector_dot(vector, vector, N_CELLS) / N_CELLS - mean * mean);
    float cutoff = mean - cutoff_deviations * sqrtf(variance);
    for (size_t i = 0; i < N_CELLS; i++)
        vector[i] = positive_part(vector[i] - cutoff);
}

struct traits shape_song(const struct patch *patch, float *vector)
{
    struct patch limited = limit_range(patch);
    float pooled[SHAPED_COLUMNS][GRID_ROWS];
    pool_columns(&limited, NULL, blur_columns, pooled);
    float colouring[GRID_ROWS];
    broad_spectrum(pooled, colouring_blur_rows, colouring);
    blur_frequency(pooled, vector);
    for (size_t column = 0; column < SHAPED_COLUMNS; column++) {
        float envelope = vector_sum(pooled[column], GRID_ROWS) / GRID_ROWS;
        for (size_t row = 0; row < GRID_ROWS; row++)
            vector[column * GRID_ROWS + row] -=
                colouring_share * colouring[row] + envelope_share * envelope;
    }
    cut_off(vector);
    return (struct traits){{[TRAIT_DURATION] = logf(patch->duration_ms) / log_duration_width}};
}
