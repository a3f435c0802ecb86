/* Rows of floats for the columns of a spectrogram, which needs many while there are calls and few
 * in silence. All rows last equally long, so they are allocated and freed in whole blocks. */
#pragma once
#include <stddef.h>

struct row_pool;

/* A row lasts until the pool has been advanced `kept_columns` times more, or is cleared. */
struct row_pool *row_pool_create(size_t row_floats, size_t kept_columns);
void row_pool_destroy(struct row_pool *pool);

/* The row begins on a cache line, and is not initialised. */
__attribute__((returns_nonnull)) float *row_pool_take(struct row_pool *pool);

void row_pool_advance(struct row_pool *pool);
void row_pool_clear(struct row_pool *pool);
