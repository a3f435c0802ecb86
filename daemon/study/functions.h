/* The SQL functions that figures.sql needs:
 *
 *     spread(x)                             JSON of n, mean, sd, p1, q1, median, q3 and p99
 *     shares(x)                             JSON of the share of x in 30 bins from 0 to 30
 *     spectrum(cells, duration_ms, preset)  JSON of the calls' mean dB at each frequency
 *     mean_patch(cells)                     a blob for patch_distance
 *     patch_distance(a, b)                  their cosine distance
 */
#pragma once
#include "daemon/store/database.h"

void functions_add(struct database *database);
