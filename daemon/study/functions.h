/* What the report's SQL needs beyond SQLite's own functions. */
#pragma once
#include "daemon/store/database.h"

/* spread(value) gives a JSON object of n, mean, sd, p1, p5, q1, median, q3, p95 and p99, and
 * ignores nulls.
 * patch_distance(a, n_a, b, n_b) gives the distance (core/stats/mean_distance.h) between two of
 * temp.daily_pictures, or null if either is null.
 * usual_octave(pitch_hz, median_hz) is pitch_in_usual_octave of core/trigger/trigger.h.
 * The collation `numbered` puts "5 mg" before "10 mg". */
void functions_add(struct database *database);

/* The values and their mean are `scale` times too large. */
struct scaled_sample {
    float *values;
    size_t n;
    double mean, squares; /* the second is the sum of squared differences from the first */
    double scale;
};

/* Gives the result that spread() would, and frees the values. */
void sample_give_spread(struct scaled_sample *sample, sqlite3_context *context);
