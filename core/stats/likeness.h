/* How like a tutor's song a pupil's is. docs/reference/report.md defines the two scores. A short
 * sample lacks some of the tutor's types and steps by chance, so both are rarefied (see
 * rarefaction.h). */
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum {
    MIN_LIKENESS_CALLS = 50,
};

/* Its types are numbered from 0. */
struct tutor {
    size_t n_types;
    double *shares;      /* of its calls, by type */
    double *step_shares; /* of its steps, at from * n_types + to; all 0 if they are unknown */
};

struct pupil_call {
    size_t type; /* the tutor's most similar one */
    float similarity;
    bool follows; /* the call before it is in the same bout */
};

struct likeness {
    double sound, sequence;
};

/* Both are NaN if there are fewer than `length` calls. */
struct likeness likeness_of(const struct tutor *tutor, const struct pupil_call *calls, size_t n,
                            size_t length);
