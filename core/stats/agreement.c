#include "core/stats/agreement.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

/* How many calls have one pair of labels. */
struct label_pair_count {
    int first, second;
    size_t count;
};

static int by_labels(const void *a, const void *b)
{
    const struct label_pair_count *left = a;
    const struct label_pair_count *right = b;
    return left->first != right->first ? left->first - right->first : left->second - right->second;
}

static int by_descending_count(const void *a, const void *b)
{
    const struct label_pair_count *left = a;
    const struct label_pair_count *right = b;
    return left->count == right->count ? by_labels(a, b) : left->count > right->count ? -1 : 1;
}

/* The table's cells that are not empty. Without `second`, the counts of `first` alone. */
static struct label_pair_count *contingency_table(const int *first, const int *second, size_t n,
                                                  size_t *n_cells)
{
    struct label_pair_count *cells = NEW_ARRAY(struct label_pair_count, n);
    for (size_t i = 0; i < n; i++)
        cells[i] = (struct label_pair_count){
            .first = first[i], .second = second ? second[i] : 0, .count = 1};
    qsort(cells, n, sizeof *cells, by_labels);
    *n_cells = 0;
    for (size_t i = 0; i < n; i++) {
        if (*n_cells && by_labels(&cells[*n_cells - 1], &cells[i]) == 0)
            cells[*n_cells - 1].count++;
        else
            cells[(*n_cells)++] = cells[i];
    }
    return cells;
}

static double entropy(const int *first, const int *second, size_t n)
{
    size_t n_cells;
    struct label_pair_count *cells = contingency_table(first, second, n, &n_cells);
    double sum = 0;
    for (size_t i = 0; i < n_cells; i++) {
        double share = (double)cells[i].count / (double)n;
        sum -= share * log(share);
    }
    free(cells);
    return sum;
}

double v_measure(const int *first, const int *second, size_t n)
{
    double marginal_entropies = entropy(first, NULL, n) + entropy(second, NULL, n);
    return marginal_entropies > 0
               ? 2 * (marginal_entropies - entropy(first, second, n)) / marginal_entropies
               : 1;
}

double matched_agreement(const int *first, const int *second, size_t n)
{
    size_t n_cells;
    struct label_pair_count *cells = contingency_table(first, second, n, &n_cells);
    qsort(cells, n_cells, sizeof *cells, by_descending_count);
    size_t n_paired = 0;
    size_t n_agreeing = 0;
    for (size_t i = 0; i < n_cells; i++) {
        size_t pair = 0;
        while (pair < n_paired && cells[pair].first != cells[i].first &&
               cells[pair].second != cells[i].second)
            pair++;
        if (pair == n_paired) {
            n_agreeing += cells[i].count;
            cells[n_paired++] = cells[i];
        }
    }
    free(cells);
    return n ? (double)n_agreeing / (double)n : 1;
}
