#include "daemon/study/patch_sums.h"

#include "core/numbers.h"
#include "core/stats/mean_distance.h"
#include "proto/json.h"

enum {
    WORD_CELLS = sizeof(uint64_t),
};

/* For each level of a cell, how far its power exceeds the noise's, as a multiple of the noise's. */
static float above_noise[UINT8_MAX + 1];

__attribute__((constructor)) static void tabulate_levels(void)
{
    for (int level = 0; level <= UINT8_MAX; level++)
        above_noise[level] = (float)(db_to_power(level * (double)PATCH_STEP_DB) - 1);
}

void spectrum_sum_add(struct spectrum_sum *sum, const struct patch *patch)
{
    float powers[GRID_ROWS] = {0};
    for (size_t column = 0; column < PATCH_COLUMNS; column++)
        for (size_t first = 0; first < GRID_ROWS; first += WORD_CELLS) {
            uint64_t word; /* most of a whistle's cells are 0, so they are tested eight at a time */
            memcpy(&word, &patch->cells[column][first], sizeof word);
            for (size_t row = first; word && row < first + WORD_CELLS; row++)
                powers[row] += above_noise[patch->cells[column][row]];
        }
    for (size_t row = 0; row < GRID_ROWS; row++)
        if (powers[row] > 0)
            sum->levels_db[row] += DB_PER_DOUBLING * log2f(1 + powers[row] / PATCH_COLUMNS);
    sum->n_calls++;
}

void spectrum_sum_save(const struct spectrum_sum *sum, enum preset preset, uint64_t piece,
                       struct database *database)
{
    const struct detector_config *detector = &preset_detectors[preset];
    double row_hz = (detector->grid_high_hz - detector->grid_low_hz) / GRID_ROWS;
    for (size_t row = 0; sum->n_calls && row < GRID_ROWS; row++)
        database_run(database,
                     "INSERT INTO spectrum (\"group\", animal, frequency_hz, value) "
                     "SELECT \"group\", animal, ?, ? FROM chosen WHERE rowid = ?",
                     VALUES(REAL(rint(detector->grid_low_hz + ((double)row + 0.5) * row_hz)),
                            REAL(rounded(sum->levels_db[row] / (double)sum->n_calls, 2)),
                            WHOLE(piece)));
}

VECTORISED void picture_sum_add(struct picture_sum *sum, const struct patch *patch)
{
    const uint8_t *cells = (const uint8_t *)patch->cells;
    int squares = 0;
#pragma omp simd reduction(+ : squares)
    for (size_t i = 0; i < PATCH_CELLS; i++)
        squares += cells[i] * cells[i];
    if (!squares)
        return;
    double scale = 1 / sqrt(squares);
#pragma omp simd
    for (size_t i = 0; i < PATCH_CELLS; i++)
        sum->cells[i] += scale * cells[i];
    sum->n_calls++;
}

void picture_sum_save(const struct picture_sum *sum, size_t batch, struct database *database)
{
    if (sum->n_calls < MIN_MEAN_VECTORS)
        return;
    float mean[PATCH_CELLS];
    for (size_t i = 0; i < PATCH_CELLS; i++)
        mean[i] = (float)(sum->cells[i] / (double)sum->n_calls);
    database_run(database,
                 "INSERT INTO daily_pictures (batch, picture, n_patches) VALUES (?, ?, ?)",
                 VALUES(WHOLE(batch), BLOB(mean, sizeof mean), WHOLE(sum->n_calls)));
}
