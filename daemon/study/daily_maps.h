/* The map at each age, as in Deny et al.: one online t-SNE that goes on from day to day. */
#pragma once
#include "daemon/study/study.h"

/* Fills temp.maps for the animals that called most, and adds an example of each type in each map to
 * the list. */
void daily_maps_compute(struct study *study, cJSON *examples);
