#include "core/stats/matching.h"

#include "core/memory.h"

#include <stdlib.h>

void intervals_add(struct intervals *intervals, struct interval interval)
{
    RESERVE(intervals->items, intervals->capacity, intervals->n + 1);
    intervals->items[intervals->n++] = interval;
}

void intervals_extend(struct intervals *intervals, struct interval interval)
{
    if (interval.offset_s <= interval.onset_s)
        return;
    if (intervals->n && intervals->items[intervals->n - 1].offset_s >= interval.onset_s)
        intervals->items[intervals->n - 1].offset_s =
            fmax(intervals->items[intervals->n - 1].offset_s, interval.offset_s);
    else
        intervals_add(intervals, interval);
}

void intervals_cover(struct intervals *intervals, struct interval span, bool is_covered)
{
    struct intervals result = {0};
    const struct interval *old = intervals->items;
    for (size_t i = 0; i < intervals->n; i++)
        intervals_extend(&result,
                         (struct interval){old[i].onset_s, fmin(old[i].offset_s, span.onset_s)});
    if (is_covered)
        intervals_extend(&result, span);
    for (size_t i = 0; i < intervals->n; i++)
        intervals_extend(&result,
                         (struct interval){fmax(old[i].onset_s, span.offset_s), old[i].offset_s});
    free(intervals->items);
    *intervals = result;
}

double intervals_overlap_s(const struct intervals *intervals, struct interval span)
{
    const struct interval *items = intervals->items;
    size_t first = 0;
    for (size_t end = intervals->n; first < end;) {
        size_t middle = (first + end) / 2;
        if (items[middle].offset_s <= span.onset_s)
            first = middle + 1;
        else
            end = middle;
    }
    double total_s = 0;
    for (size_t i = first; i < intervals->n && items[i].onset_s < span.offset_s; i++)
        total_s += fmax(0, interval_overlap_s(items[i], span));
    return total_s;
}

static int by_descending_overlap(const void *a, const void *b)
{
    const struct pair *left = a;
    const struct pair *right = b;
    if (left->overlap_s != right->overlap_s)
        return left->overlap_s > right->overlap_s ? -1 : 1;
    if (left->reference != right->reference)
        return left->reference > right->reference ? -1 : 1;
    return left->found > right->found ? -1 : 1;
}

static struct pair *find_overlaps(const struct interval *reference, size_t n_reference,
                                  const struct interval *found, size_t n_found, size_t *count)
{
    size_t capacity = 1;
    struct pair *pairs = NEW_ARRAY(struct pair, capacity);
    *count = 0;
    for (size_t r = 0, first = 0; r < n_reference; r++) {
        while (first < n_found && found[first].offset_s <= reference[r].onset_s)
            first++;
        for (size_t f = first; f < n_found && found[f].onset_s < reference[r].offset_s; f++) {
            if (found[f].offset_s <= reference[r].onset_s)
                continue;
            RESERVE(pairs, capacity, *count + 1);
            pairs[(*count)++] =
                (struct pair){.reference = r,
                              .found = f,
                              .overlap_s = interval_overlap_s(reference[r], found[f])};
        }
    }
    return pairs;
}

struct pair *match_intervals(const struct interval *reference, size_t n_reference,
                             const struct interval *found, size_t n_found, size_t *n_pairs)
{
    size_t n_overlaps;
    struct pair *pairs = find_overlaps(reference, n_reference, found, n_found, &n_overlaps);
    qsort(pairs, n_overlaps, sizeof *pairs, by_descending_overlap);
    bool *reference_taken = NEW_ARRAY(bool, n_reference);
    bool *found_taken = NEW_ARRAY(bool, n_found);
    *n_pairs = 0;
    for (size_t i = 0; i < n_overlaps; i++) {
        if (reference_taken[pairs[i].reference] || found_taken[pairs[i].found])
            continue;
        reference_taken[pairs[i].reference] = found_taken[pairs[i].found] = true;
        pairs[(*n_pairs)++] = pairs[i];
    }
    free(reference_taken);
    free(found_taken);
    return pairs;
}
