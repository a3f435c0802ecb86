#include "daemon/proofreading/queue.h"

#include "core/numbers.h"
#include "core/stats/coverage.h"

#include <stdlib.h>

/* These keep the work to a fraction of a second, however large the study is. */
enum {
    STUDY_CALLS = 1500,
    SHOWN_CALLS = 4000,
    MAX_CANDIDATES = 2000,
};
static const double max_weight = 25;

struct gathering {
    struct cover_problem problem;
    struct stretch_id candidates[MAX_CANDIDATES];
};

static void add_call(struct cover_calls *calls, const struct measured_call *call, size_t stretch)
{
    RESERVE(calls->items, calls->capacity, calls->n + 1);
    calls->items[calls->n++] = (struct cover_call){
        .measures = {(float)log(call->duration_ms), (float)call->snr_db,
                     (float)call->wiener_entropy, (float)log(call->mean_frequency_hz)},
        .weight = (float)call->sureness,
        .stretch = stretch};
}

static void take_study_call(void *user, const struct measured_call *call)
{
    struct gathering *self = user;
    add_call(&self->problem.study, call, 0);
    size_t n = self->problem.n_candidates, index = 0;
    while (index < n && (self->candidates[index].recording != call->stretch.recording ||
                         self->candidates[index].index != call->stretch.index))
        index++;
    if (index == n && n < MAX_CANDIDATES && !call->is_checked)
        self->candidates[self->problem.n_candidates++] = call->stretch;
}

static void take_shown_call(void *problem, const struct measured_call *call)
{
    add_call(&((struct cover_problem *)problem)->shown, call, 0);
}

struct offer {
    struct cover_calls *calls;
    size_t candidate;
};

static void take_offered_call(void *user, const struct measured_call *call)
{
    const struct offer *offer = user;
    if (!call->is_checked)
        add_call(offer->calls, call, offer->candidate);
}

/* A call that is half as sure as the median one is worth four times as much. */
static void weigh_by_doubt(struct cover_calls *study)
{
    float *surenesses = NEW_ARRAY(float, study->n);
    for (size_t i = 0; i < study->n; i++)
        surenesses[i] = study->items[i].weight;
    double median = study->n ? vector_quantile(surenesses, study->n, 0.5) : 0;
    for (struct cover_call *call = study->items; call && call < study->items + study->n; call++)
        call->weight = (float)fmin(max_weight, pow(median / call->weight, 2));
    free(surenesses);
}

size_t queue_choose(struct database *database, struct stretch_id stretches[QUEUE_STRETCHES])
{
    struct gathering *self = NEW(struct gathering);
    struct cover_problem *problem = &self->problem;
    stored_some_calls(database, false, STUDY_CALLS, take_study_call, self);
    stored_some_calls(database, true, SHOWN_CALLS, take_shown_call, problem);
    for (size_t i = 0; i < problem->n_candidates; i++)
        stored_calls_of_stretch(database, self->candidates[i], take_offered_call,
                                &(struct offer){&problem->offered, i});
    weigh_by_doubt(&problem->study);
    size_t chosen[QUEUE_STRETCHES];
    size_t n = cover_choose(problem, chosen, QUEUE_STRETCHES);
    for (size_t i = 0; i < n; i++)
        stretches[i] = self->candidates[chosen[i]];
    free(problem->study.items);
    free(problem->shown.items);
    free(problem->offered.items);
    free(self);
    return n;
}
