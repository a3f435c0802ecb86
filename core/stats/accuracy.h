/* Estimates a detector's precision and recall over a whole study, from a random sample of stretches
 * that a user has checked.
 *
 * The number of calls found is known, so only the numbers of false and of missed calls are
 * estimated. Each is a weighted sum of rare counts, and gets the gamma interval of Fay and Feuer
 * (1997). Its upper limit allows for errors of a kind that the sample has not met, so a sample
 * without any error still leaves an interval. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* Stretches in which nothing was found are sampled apart, since they may be nearly all. */
enum stratum_kind {
    WITH_CALLS,
    WITHOUT_CALLS,
    N_STRATA,
};

struct checked_stretch {
    double n_found, n_false, n_missed;
};

struct stratum {
    double n_stretches; /* These are all that the study has. */
    struct checked_stretch *sample;
    size_t n_sampled, capacity;
};

/* A share with its 95% interval. */
struct share {
    double value, low, high;
};

struct accuracy {
    bool is_known; /* The shares are NaN until enough is checked. */
    struct share precision, recall;
    struct checked_stretch seen; /* These are the sums over the sample. */
    /* No limit is further than SETTLED_MARGIN from its share, so more would change little. */
    bool is_settled;
    enum stratum_kind next; /* One more stretch of this kind would help most; N_STRATA if none. */
};

#define SETTLED_MARGIN 0.03

/* `n_found` counts the calls that were found in the whole study. */
struct accuracy accuracy_estimate(const struct stratum strata[N_STRATA], double n_found);
