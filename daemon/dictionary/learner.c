#include "daemon/dictionary/learner.h"

#include "daemon/store/open.h"
#include "daemon/system/clock.h"
#include "daemon/system/log.h"
#include "daemon/system/worker.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>

struct learner_queue {
    struct learner *learner;
    struct live_dictionary *live;
    struct learner_queue *_Atomic next;

    /* The learning thread's own. */
    struct training_set training_set;
    uint64_t last_stored_call; /* earlier calls than this run's are read from the store, once */
    bool has_loaded;
    size_t n_unlearned;
    double learned_at_s;

    pthread_mutex_t lock;
    struct training_set inbox;
};

struct learner {
    struct dictionary_config config;
    struct store *store;
    struct worker *worker;
    struct learner_queue *_Atomic queues;
    double rest_until_s;
    _Atomic double last_duration_s;
};

static struct learning learning_for(const struct live_dictionary *live,
                                    const struct dictionary_config *config)
{
    return config_learning(config, preset_detectors[live_dictionary_identity(live)->preset].kind);
}

static void learn(struct live_dictionary *live, struct training_set *training_set,
                  struct learning learning)
{
    struct dictionary *previous = live_dictionary_newest(live);
    struct dictionary *next =
        dictionary_learn(live_dictionary_identity(live)->id, previous, training_set, &learning);
    live_dictionary_adopt(live, next, training_set);
    dictionary_release(next);
    dictionary_release(previous);
}

static void load_training_set(struct learner_queue *queue)
{
    struct learner *learner = queue->learner;
    struct error error;
    struct database *database = database_open_to_read(store_folder(learner->store), &error);
    if (database)
        queue->n_unlearned = stored_training_set(
            database, live_dictionary_identity(queue->live)->id, queue->last_stored_call,
            (size_t)learner->config.sample_calls, &queue->training_set);
    if (!database || !database_finish(database, &error))
        log_warning("learning without some earlier calls: %s", error.message);
    for (size_t i = 0; i < queue->training_set.n; i++) {
        struct training_call *call = queue->training_set.calls[i];
        call->verdict.label = live_dictionary_label(queue->live, &call->patch).learned_label;
    }
    queue->has_loaded = true;
}

/* Takes in the new calls. Returns whether it is time to learn. */
static bool catch_up(struct learner_queue *queue)
{
    const struct dictionary_config *config = &queue->learner->config;
    pthread_mutex_lock(&queue->lock);
    struct training_set arrived = queue->inbox;
    queue->inbox = (struct training_set){0};
    pthread_mutex_unlock(&queue->lock);
    /* An idle cage needs no sample in memory. */
    if (arrived.n && !queue->has_loaded)
        load_training_set(queue);
    for (size_t i = 0; i < arrived.n; i++)
        training_set_add(&queue->training_set, arrived.calls[i]);
    queue->n_unlearned += arrived.n;
    free(arrived.calls);
    training_set_trim(&queue->training_set, (size_t)config->sample_calls);

    struct dictionary *newest = live_dictionary_newest(queue->live);
    bool is_due = newest ? queue->n_unlearned >= (size_t)config->relearn_calls
                         : queue->training_set.n >= (size_t)config->min_calls;
    dictionary_release(newest);
    return is_due && !live_dictionary_is_frozen(queue->live);
}

static double learn_round(void *user)
{
    struct learner *learner = user;
    struct learner_queue *next_due = NULL;
    for (struct learner_queue *queue = learner->queues; queue; queue = queue->next)
        if (catch_up(queue) && (!next_due || queue->learned_at_s < next_due->learned_at_s))
            next_due = queue;
    if (!next_due)
        return INFINITY;
    if (learner->worker && clock_steady_s(system_clock) < learner->rest_until_s)
        return learner->rest_until_s - clock_steady_s(system_clock);

    double began_s = clock_steady_s(system_clock);
    double cpu_before_s = thread_cpu_s();
    learn(next_due->live, &next_due->training_set, learning_for(next_due->live, &learner->config));
    malloc_trim(0); /* hands the working memory back */
    next_due->n_unlearned = 0;
    next_due->learned_at_s = clock_steady_s(system_clock);
    learner->last_duration_s = thread_cpu_s() - cpu_before_s;
    learner->rest_until_s = began_s + learner->last_duration_s / learner->config.cpu_share;
    return 0;
}

struct learner *learner_create(const struct dictionary_config *config, struct store *store,
                               bool is_live)
{
    struct learner *learner = NEW(struct learner);
    learner->config = *config;
    learner->store = store;
    if (is_live)
        learner->worker = worker_start((struct worker_job){.name = "learner",
                                                           .niceness = 19,
                                                           .max_round_s = 3600,
                                                           .round = learn_round,
                                                           .finish = NULL,
                                                           .user = learner});
    return learner;
}

void learner_destroy(struct learner *learner)
{
    if (!learner)
        return;
    worker_stop(learner->worker);
    for (struct learner_queue *queue = learner->queues, *next; queue; queue = next) {
        next = queue->next;
        training_set_free(&queue->training_set);
        training_set_free(&queue->inbox);
        pthread_mutex_destroy(&queue->lock);
        free(queue);
    }
    free(learner);
}

struct learner_queue *learner_enrol(struct learner *learner, struct live_dictionary *live)
{
    for (struct learner_queue *queue = learner->queues; queue; queue = queue->next)
        if (queue->live == live)
            return queue;
    struct learner_queue *queue = NEW(struct learner_queue);
    queue->learner = learner;
    queue->live = live;
    queue->last_stored_call = store_last_call(learner->store);
    pthread_mutex_init(&queue->lock, NULL);
    queue->next = learner->queues;
    learner->queues = queue;
    return queue;
}

void learner_add(struct learner_queue *queue, uint64_t call, const struct patch *patch,
                 struct verdict verdict)
{
    struct learner *learner = queue->learner;
    struct training_call *sampled = NEW(struct training_call);
    *sampled = (struct training_call){.id = call, .verdict = verdict, .patch = *patch};
    pthread_mutex_lock(&queue->lock);
    training_set_add(&queue->inbox, sampled);
    /* In batches, since trimming looks at every call. */
    if (queue->inbox.n > (size_t)learner->config.sample_calls * 5 / 4)
        training_set_trim(&queue->inbox, (size_t)learner->config.sample_calls);
    pthread_mutex_unlock(&queue->lock);
    if (learner->worker)
        worker_wake(learner->worker);
    else
        learn_round(learner);
}

double learner_last_duration_s(const struct learner *learner)
{
    return learner ? learner->last_duration_s : 0;
}

bool learner_is_hung(const struct learner *learner)
{
    return learner && worker_is_hung(learner->worker);
}

bool learn_from_store(struct live_dictionary *live, const struct dictionary_config *config,
                      struct store *store, struct error *error)
{
    struct database *database =
        store_flush(store, error) ? database_open_to_read(store_folder(store), error) : NULL;
    if (!database)
        return false;
    struct training_set training_set = {0};
    stored_even_training_set(database, live_dictionary_identity(live)->id,
                             (size_t)config->sample_calls, &training_set);
    bool is_read = database_finish(database, error);
    struct learning learning = learning_for(live, config);
    learning.afresh = true;
    if (is_read && training_set.n)
        learn(live, &training_set, learning);
    training_set_free(&training_set);
    return is_read;
}
