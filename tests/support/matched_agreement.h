/* A measure of agreement between two labellings that is easier to read than the V-measure. */
#pragma once
#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

/* The share of calls that agree when labels are paired one to one, largest overlap first. Labels
 * are small numbers, from 0. */
static inline double matched_agreement(const int *first, const int *second, size_t n)
{
    size_t side = 1;
    for (size_t i = 0; i < n; i++)
        side = size_max(side, 1 + size_max((size_t)first[i], (size_t)second[i]));
    float *counts = NEW_ARRAY(float, side *side);
    for (size_t i = 0; i < n; i++)
        counts[(size_t)first[i] * side + (size_t)second[i]]++;
    double n_agreeing = 0;
    for (size_t pair = 0; pair < side; pair++) {
        size_t largest = vector_peak(counts, side * side);
        n_agreeing += counts[largest];
        for (size_t i = 0; i < side; i++)
            counts[largest / side * side + i] = counts[i * side + largest % side] = 0;
    }
    free(counts);
    return n ? n_agreeing / (double)n : 1;
}
