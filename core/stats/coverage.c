#include "core/stats/coverage.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

static void standardise(struct cover_problem *problem, size_t measure)
{
    double n = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < problem->study.n; i++) {
        double value = problem->study.items[i].measures[measure];
        n += isfinite(value) ? 1 : 0;
        sum += isfinite(value) ? value : 0;
        squares += isfinite(value) ? value * value : 0;
    }
    double mean = sum / fmax(n, 1), spread = sqrt(fmax(squares / fmax(n, 1) - mean * mean, 1e-6));
    struct cover_calls *lists[] = {&problem->study, &problem->shown, &problem->offered};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->n; i++) {
            float *value = &lists[list]->items[i].measures[measure];
            *value = isfinite(*value) ? (float)((*value - mean) / spread) : 0;
        }
}

/* Adds the call's likeness to each call of the study. */
static void add_likenesses(float *sums, const struct cover_calls *study,
                           const struct cover_call *call)
{
    for (size_t i = 0; i < study->n; i++) {
        float squared = 0;
        for (size_t measure = 0; measure < N_COVER_MEASURES; measure++) {
            float difference = call->measures[measure] - study->items[i].measures[measure];
            squared += difference * difference;
        }
        sums[i] += 1 / quick_exp2(smaller((float)M_LOG2E * squared / 2, 60));
    }
}

static double gain_of(const float *added, const float *known, const struct cover_calls *study)
{
    double gain = 0;
    for (size_t i = 0; i < study->n; i++)
        gain += study->items[i].weight * log1pf(added[i] / (1 + known[i]));
    return gain;
}

size_t cover_choose(struct cover_problem *problem, size_t *chosen, size_t max)
{
    const struct cover_calls *study = &problem->study;
    for (size_t measure = 0; measure < N_COVER_MEASURES; measure++)
        standardise(problem, measure);
    float *known = NEW_ARRAY(float, study->n);
    for (size_t i = 0; i < problem->shown.n; i++)
        add_likenesses(known, study, &problem->shown.items[i]);
    float *added = NEW_ARRAY(float, problem->n_candidates * study->n);
    for (size_t i = 0; i < problem->offered.n; i++)
        add_likenesses(added + problem->offered.items[i].stretch * study->n, study,
                       &problem->offered.items[i]);

    /* A gain can only fall, so one that was below the best so far need not be worked out again. */
    double *gains = NEW_ARRAY(double, problem->n_candidates);
    size_t n_chosen = 0;
    for (; n_chosen < size_min(max, problem->n_candidates); n_chosen++) {
        double best_gain = -1;
        for (size_t i = 0; i < problem->n_candidates; i++) {
            if (!n_chosen || gains[i] > best_gain)
                gains[i] = gain_of(added + i * study->n, known, study);
            chosen[n_chosen] = gains[i] > best_gain ? i : chosen[n_chosen];
            best_gain = fmax(best_gain, gains[i]);
        }
        gains[chosen[n_chosen]] = -1;
        for (size_t i = 0; i < study->n; i++)
            known[i] += added[chosen[n_chosen] * study->n + i];
    }
    free(gains);
    free(added);
    free(known);
    return n_chosen;
}
