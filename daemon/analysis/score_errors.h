/* Where detected calls and annotated ones do not pair up, and how. */
#pragma once
#include "core/stats/matching.h"

enum score_error_kind {
    SCORE_MISS,  /* an annotated call that nothing detected overlaps */
    SCORE_FALSE, /* the reverse */
    SCORE_MERGE, /* a detected call that has taken in one more annotated one */
    SCORE_SPLIT, /* the reverse */
};
extern const char *const score_error_names[];

struct score_error {
    enum score_error_kind kind;
    char *file;
    int channel;
    struct interval interval; /* of the call that has no partner */
};

/* Starts as all zeros. */
struct score_errors {
    struct score_error *items;
    size_t n, capacity;
};

/* Adds one for each call of this channel that is in no pair, in order of time. */
void score_errors_add(struct score_errors *errors, const char *file, int channel,
                      const struct intervals *reference, const struct intervals *found,
                      const struct pair *pairs, size_t n_pairs);
void score_errors_free(struct score_errors *errors);
