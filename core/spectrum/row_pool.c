#include "core/spectrum/row_pool.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    BLOCK_ROWS = 16,
};

struct row_block {
    struct row_block *next;
    uint64_t last_taken; /* Its latest row was taken after so many advances. */
    char space[];
};

struct row_pool {
    size_t row_bytes, kept_columns;
    uint64_t n_advances;
    struct row_block *oldest, *newest;
    char *next_row;
    size_t n_rows_left; /* These are in the newest block. */
};

struct row_pool *row_pool_create(size_t row_floats, size_t kept_columns)
{
    struct row_pool *pool = NEW(struct row_pool);
    pool->row_bytes = round_up(row_floats * sizeof(float), CACHE_LINE_BYTES);
    pool->kept_columns = kept_columns;
    return pool;
}

void row_pool_destroy(struct row_pool *pool)
{
    row_pool_clear(pool);
    free(pool);
}

/* The rows are aligned within a plain block, since the C library does not reuse a freed block of
 * aligned_alloc for the next one of that size. */
static void add_block(struct row_pool *self)
{
    struct row_block *block =
        memory_uninitialised(1, sizeof *block + BLOCK_ROWS * self->row_bytes + CACHE_LINE_BYTES);
    *block = (struct row_block){0};
    *(self->oldest ? &self->newest->next : &self->oldest) = block;
    self->newest = block;
    self->next_row = block->space + -(uintptr_t)block->space % CACHE_LINE_BYTES;
    self->n_rows_left = BLOCK_ROWS;
}

float *row_pool_take(struct row_pool *pool)
{
    if (!pool->oldest || !pool->n_rows_left)
        add_block(pool);
    pool->newest->last_taken = pool->n_advances;
    pool->n_rows_left--;
    pool->next_row += pool->row_bytes;
    return (float *)(pool->next_row - pool->row_bytes);
}

static void free_oldest(struct row_pool *self)
{
    struct row_block *block = self->oldest;
    self->oldest = block->next;
    free(block);
}

void row_pool_advance(struct row_pool *pool)
{
    pool->n_advances++;
    while (pool->oldest && pool->n_advances - pool->oldest->last_taken >= pool->kept_columns)
        free_oldest(pool);
}

void row_pool_clear(struct row_pool *pool)
{
    while (pool->oldest)
        free_oldest(pool);
}
