/* The standard deviation and percentiles of each measure, for each animal and class of calls. */
#pragma once
#include "daemon/study/batches.h"

/* Reads temp.classes, and fills temp.measures. */
void dispersions_compute(struct database *database, const struct batches *batches);
