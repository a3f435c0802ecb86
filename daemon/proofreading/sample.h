/* The random sample of a study's stretches, and what it says of the detector.
 *
 * Nothing is stored for it. Each stretch has a fixed pseudo-random rank, and the sample of a
 * stratum is all its stretches below the lowest that is not checked. So it stays fair whatever else
 * is checked, and whatever files are added. Another model gives other ranks, since it has learned
 * from the stretches that were checked. */
#pragma once
#include "daemon/store/checking.h"
#include "proto/json.h"

/* Adds the fields of the reply to `sample`. */
void sample_describe(struct database *database, cJSON *json);

/* Adds the stretch's `recording`, `from_s` and `to_s`. */
void json_add_stretch(cJSON *json, struct stretch_id stretch);
