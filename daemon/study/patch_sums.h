/* Adds up patches, for the mean spectrum of an animal and the mean picture of a type on a day. Each
 * sum starts as all zeros. */
#pragma once
#include "config/presets.h"
#include "core/signal/patch.h"
#include "daemon/store/database.h"

/* Of power, with each call weighed by its duration. */
struct spectrum_sum {
    double powers[GRID_ROWS];
    double weight;
};

void spectrum_sum_add(struct spectrum_sum *sum, const struct patch *patch);
/* To temp.by_animal_spectrum, for the animal of this piece of temp.chosen. */
void spectrum_sum_save(const struct spectrum_sum *sum, enum preset preset, uint64_t piece,
                       struct database *database);

struct picture_sum {
    double cells[PATCH_CELLS];
};

void picture_sum_add(struct picture_sum *sum, const struct patch *patch);
/* At unit length to temp.daily_pictures, with the keys of this batch. */
void picture_sum_save(const struct picture_sum *sum, size_t batch, struct database *database);
