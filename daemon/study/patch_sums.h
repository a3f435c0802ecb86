/* Adds up patches, for the mean spectrum of an animal and the mean picture of a type on a day. Each
 * sum starts as all zeros. */
#pragma once
#include "config/presets.h"
#include "core/measure/patch.h"
#include "daemon/store/database.h"

/* Sums each call's own spectrum in dB. The dB of a summed power would rise with the number of
 * calls, because more calls are more likely to hold a loud one at each frequency. */
struct spectrum_sum {
    double levels_db[GRID_ROWS];
    size_t n_calls;
};

void spectrum_sum_add(struct spectrum_sum *sum, const struct patch *patch);
/* Adds the mean to temp.spectrum, for the animal of this piece of temp.chosen. */
void spectrum_sum_save(const struct spectrum_sum *sum, enum preset preset, uint64_t piece,
                       struct database *database);

/* Sums patches at unit length, so that a loud call weighs no more than a faint one. */
struct picture_sum {
    double cells[PATCH_CELLS];
    size_t n_calls;
};

void picture_sum_add(struct picture_sum *sum, const struct patch *patch);
/* Adds the mean to temp.daily_pictures under this batch, unless the calls are too few. */
void picture_sum_save(const struct picture_sum *sum, size_t batch, struct database *database);
