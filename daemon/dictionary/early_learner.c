#include "daemon/dictionary/early_learner.h"

#include "daemon/dictionary/early.h"
#include "daemon/system/log.h"

#include <stdlib.h>

/* A round runs at the lowest priority, perhaps on a busy computer. */
static const double max_round_s = 3600;
static const double retry_s = 10;

struct early_learner {
    struct store *store;
    struct dictionary_registry *registry;
    double cpu_share;
    struct worker *worker;
    size_t next; /* Dictionaries take turns, so that a busy one starves no other. */
    double rest_until_s;
};

static struct live_dictionary *next_due(struct early_learner *self)
{
    for (int n_ends = 0; n_ends < 2;) {
        struct live_dictionary *live = dictionary_registry_at(self->registry, self->next++);
        if (live && early_is_due(live))
            return live;
        n_ends += !live;
        self->next = live ? self->next : 0;
    }
    return NULL;
}

static double learn_round(void *user)
{
    struct early_learner *self = user;
    double began_s = clock_steady_s(system_clock);
    if (began_s < self->rest_until_s)
        return self->rest_until_s - began_s;
    struct live_dictionary *live = next_due(self);
    if (!live)
        return INFINITY;
    double cpu_before_s = thread_cpu_s();
    struct error error;
    /* Calls that cannot be saved just now are no reason to go without those that are. */
    store_flush(self->store, &error);
    struct database *database = store_connect(self->store, &error);
    if (database)
        early_learn(live, database);
    bool is_learned = database && database_finish(database, &error);
    if (!is_learned)
        log_warning("the early types of %s cannot be learned: %s",
                    live_dictionary_identity(live)->name, error.message);
    self->rest_until_s =
        began_s + (is_learned ? (thread_cpu_s() - cpu_before_s) / self->cpu_share : retry_s);
    return 0;
}

struct early_learner *early_learner_start(struct store *store, struct dictionary_registry *registry,
                                          double cpu_share)
{
    struct early_learner *self = NEW(struct early_learner);
    *self = (struct early_learner){store, registry, cpu_share};
    self->worker = worker_start((struct worker_job){.name = "early",
                                                    .niceness = 19,
                                                    .max_round_s = max_round_s,
                                                    .round = learn_round,
                                                    .user = self});
    return self;
}

void early_learner_stop(struct early_learner *learner)
{
    if (learner)
        worker_stop(learner->worker);
    free(learner);
}

void early_learner_ask(struct early_learner *learner, struct live_dictionary *live,
                       size_t n_new_calls)
{
    if (learner && early_ask(live, n_new_calls))
        worker_wake(learner->worker);
}
