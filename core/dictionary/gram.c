#include "core/dictionary/gram.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <cblas.h>
#include <stdlib.h>

enum {
    TILE = 32, /* the triangle is mirrored in tiles of this size, which fit the cache */
};

struct gram gram_triangle_of(const float *vectors, size_t n, size_t dimensions)
{
    struct gram gram = {memory_resize_large(NULL, n * n * sizeof(float)), n};
    if (n)
        cblas_ssyrk(CblasRowMajor, CblasLower, CblasNoTrans, (int)n, (int)dimensions, 1, vectors,
                    (int)dimensions, 0, gram.cells, (int)n);
    return gram;
}

void gram_mirror(struct gram *gram)
{
    size_t n = gram->n;
    for (size_t top = 0; top < n; top += TILE)
        for (size_t left = top; left < n; left += TILE)
            for (size_t row = top; row < size_min(top + TILE, n); row++)
                for (size_t column = size_max(left, row + 1); column < size_min(left + TILE, n);
                     column++)
                    gram->cells[row * n + column] = gram->cells[column * n + row];
}

struct gram gram_of(const float *vectors, size_t n, size_t dimensions)
{
    struct gram gram = gram_triangle_of(vectors, n, dimensions);
    gram_mirror(&gram);
    return gram;
}

void gram_free(struct gram *gram)
{
    free(gram->cells);
    *gram = (struct gram){0};
}

/* Where each run of consecutive places begins, and then `count`. The caller frees them. */
static size_t *find_runs(const size_t *places, size_t count, size_t *n_runs)
{
    size_t *starts = NEW_ARRAY(size_t, count + 1);
    *n_runs = 0;
    for (size_t i = 0; i < count; i++)
        if (!i || places[i] != places[i - 1] + 1)
            starts[(*n_runs)++] = i;
    starts[*n_runs] = count;
    return starts;
}

void gram_keep(struct gram *gram, const size_t *kept, size_t n_kept)
{
    if (n_kept == gram->n)
        return;
    size_t n_runs, *starts = find_runs(kept, n_kept, &n_runs);
    for (size_t row = 0; row < n_kept; row++) {
        assert(kept[row] < gram->n && (!row || kept[row - 1] < kept[row]));
        const float *from = gram_row(gram, kept[row]);
        float *to = gram->cells + row * n_kept;
        for (size_t run = 0; run < n_runs; run++)
            memmove(to + starts[run], from + kept[starts[run]],
                    (starts[run + 1] - starts[run]) * sizeof *to);
    }
    free(starts);
    gram->n = n_kept;
}

void gram_spread(struct gram *gram, const size_t *places, size_t n)
{
    gram->cells = memory_resize_large(gram->cells, n * n * sizeof(float));
    size_t n_runs, *starts = find_runs(places, gram->n, &n_runs);
    for (size_t row = gram->n; row--;) {
        const float *from = gram_row(gram, row);
        float *to = gram->cells + places[row] * n;
        for (size_t run = n_runs; run--;)
            memmove(to + places[starts[run]], from + starts[run],
                    (starts[run + 1] - starts[run]) * sizeof *to);
    }
    free(starts);
    gram->n = n;
}

void gram_set_rows(struct gram *gram, const size_t *places, const float *rows, size_t n_rows)
{
    size_t n = gram->n;
    for (size_t top = 0; top < n; top += TILE)
        for (size_t i = 0; i < n_rows; i++)
            for (size_t other = top; other < size_min(top + TILE, n); other++)
                gram_row(gram, other)[places[i]] = rows[i * n + other];
    for (size_t i = 0; i < n_rows; i++)
        memcpy(gram_row(gram, places[i]), rows + i * n, n * sizeof *rows);
}
