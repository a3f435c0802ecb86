#include "core/stats/agreement.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

struct label_pair {
    int first, second;
};

static int by_labels(const void *a, const void *b)
{
    const struct label_pair *left = a;
    const struct label_pair *right = b;
    return left->first != right->first ? left->first - right->first : left->second - right->second;
}

/* Of the pairs of labels. Without `second`, of `first` alone. */
static double entropy(const int *first, const int *second, size_t n)
{
    struct label_pair *pairs = NEW_ARRAY(struct label_pair, n);
    for (size_t i = 0; i < n; i++)
        pairs[i] = (struct label_pair){first[i], second ? second[i] : 0};
    qsort(pairs, n, sizeof *pairs, by_labels);
    double sum = 0;
    for (size_t start = 0, end = 0; start < n; start = end) {
        while (end < n && by_labels(&pairs[start], &pairs[end]) == 0)
            end++;
        double share = (double)(end - start) / (double)n;
        sum -= share * log(share);
    }
    free(pairs);
    return sum;
}

double v_measure(const int *first, const int *second, size_t n)
{
    double marginal_entropies = entropy(first, NULL, n) + entropy(second, NULL, n);
    return marginal_entropies > 0
               ? 2 * (marginal_entropies - entropy(first, second, n)) / marginal_entropies
               : 1;
}
