/* Keeps an animal's rarefied statistics (core/stats/rarefaction.h) in temp.rarefied. */
#pragma once
#include "daemon/store/database.h"

/* What a statistic was worked out from. */
struct rarefied_sample {
    size_t batch;               /* any batch of the animal's */
    size_t n_items, run_length; /* in calls, steps or syllables */
};

/* A NaN is kept as an empty value. */
void rarefied_save(struct database *database, struct rarefied_sample sample, const char *statistic,
                   double value);
