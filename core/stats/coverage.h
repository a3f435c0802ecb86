/* Chooses the stretches whose calls add most to what a model has been shown.
 *
 * Calls are points in a few standardised measures, and two are alike by a Gaussian kernel. A call
 * of the study is covered by the logarithm of 1 plus its likeness to all the calls that are shown.
 * Stretches are chosen greedily for the weighted cover that they add. That sum is submodular, so
 * the first call of a kind counts for much, and the twentieth for little. */
#pragma once
#include <stddef.h>

enum {
    N_COVER_MEASURES = 4,
};

struct cover_call {
    float measures[N_COVER_MEASURES]; /* Any may be NaN. */
    float weight;                     /* It says how much the call is worth covering. */
    size_t stretch;                   /* This is its index among the candidates. */
};

/* Starts as all zeros. */
struct cover_calls {
    struct cover_call *items;
    size_t n, capacity;
};

struct cover_problem {
    struct cover_calls study; /* This is a fair sample of the study's calls. */
    struct cover_calls shown;
    struct cover_calls offered; /* These are all the calls of the candidates. */
    size_t n_candidates;
};

/* Writes up to `max` candidates, the best first, and returns how many. It changes the measures. */
size_t cover_choose(struct cover_problem *problem, size_t *chosen, size_t max);
