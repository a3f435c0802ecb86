/* Greedy one-to-one matching of detected calls with annotated ones, largest overlap first. */
#pragma once
#include <stddef.h>

struct interval {
    double onset_s, offset_s;
};

struct pair {
    size_t reference, found;
    double overlap_s;
};

/* Both lists are in order of onset. The caller frees the result. */
struct pair *match_intervals(const struct interval *reference, size_t n_reference,
                             const struct interval *found, size_t n_found, size_t *n_pairs);
