/* Percentile bootstrap intervals (Efron, 1979). The same input gives the same interval. */
#pragma once
#include <stddef.h>

struct sample {
    const double *values;
    size_t n;
};

struct difference {
    double mean, low, high; /* of a 95% interval, which is NaN if a sample has only one value */
};

/* The first's mean less the second's. The second may be empty, for values that are paired
 * differences already. */
struct difference bootstrap_difference(struct sample first, struct sample second);
