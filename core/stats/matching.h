/* Greedy one-to-one matching of detected calls with annotated ones, largest overlap first. */
#pragma once
#include <math.h>
#include <stdbool.h>
#include <stddef.h>

struct interval {
    double onset_s, offset_s;
};

/* Whether both boundaries agree within 10 ms, with room for the rounding of times in tables. */
static inline bool intervals_agree(struct interval a, struct interval b)
{
    return fmax(fabs(a.onset_s - b.onset_s), fabs(a.offset_s - b.offset_s)) <= 0.010001;
}

/* Negative if they are apart. */
static inline double interval_overlap_s(struct interval a, struct interval b)
{
    return fmin(a.offset_s, b.offset_s) - fmax(a.onset_s, b.onset_s);
}

/* The shortest that holds both. */
static inline struct interval interval_around(struct interval a, struct interval b)
{
    return (struct interval){fmin(a.onset_s, b.onset_s), fmax(a.offset_s, b.offset_s)};
}

/* Starts as all zeros. */
struct intervals {
    struct interval *items;
    size_t n, capacity;
};

void intervals_add(struct intervals *intervals, struct interval interval);

/* The rest are for intervals that are in order and apart, and keep them so. This adds one that
 * begins no earlier than the last. */
void intervals_extend(struct intervals *intervals, struct interval interval);
void intervals_cover(struct intervals *intervals, struct interval span, bool is_covered);
/* How much of the span they cover. */
double intervals_overlap_s(const struct intervals *intervals, struct interval span);

struct pair {
    size_t reference, found;
    double overlap_s;
};

/* Both lists are in order of onset. The caller frees the result. */
struct pair *match_intervals(const struct interval *reference, size_t n_reference,
                             const struct interval *found, size_t n_found, size_t *n_pairs);
