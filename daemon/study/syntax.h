/* The statistics of the order of types: how predictable each animal's is, and how much groups
 * overlap in their types and steps. */
#pragma once
#include "daemon/study/batches.h"

/* Adds to temp.rarefied and temp.overlaps. */
void syntax_compute(struct database *database, const struct batches *batches);
