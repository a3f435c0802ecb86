/* The Gram matrix: the similarity of every pair of calls, stored in full. */
#pragma once
#include <stddef.h>

struct gram {
    float *cells;
    size_t n;
};

static inline float *gram_row(const struct gram *gram, size_t row)
{
    return gram->cells + row * gram->n;
}

/* The inner products of n vectors, one after another in memory. */
struct gram gram_of(const float *vectors, size_t n, size_t dimensions);
void gram_free(struct gram *gram);

/* Keeps only these rows and columns, given in ascending order, in place. */
void gram_keep(struct gram *gram, const size_t *kept, size_t n_kept);
