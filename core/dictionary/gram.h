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
/* The same in two steps: up to the diagonal, and then the rest. */
struct gram gram_triangle_of(const float *vectors, size_t n, size_t dimensions);
void gram_mirror(struct gram *gram);
void gram_free(struct gram *gram);

/* Keeps only these rows and columns, given in ascending order, in place. */
void gram_keep(struct gram *gram, const size_t *kept, size_t n_kept);

/* The reverse: grows it to n, and moves its rows and columns to these ascending places. */
void gram_spread(struct gram *gram, const size_t *places, size_t n);
/* Sets these rows, and the same columns. */
void gram_set_rows(struct gram *gram, const size_t *places, const float *rows, size_t n_rows);
