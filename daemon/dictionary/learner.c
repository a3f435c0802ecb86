#include "daemon/dictionary/learner.h"

#include "daemon/store/training_sets.h"
#include "daemon/system/handoff.h"
#include "daemon/system/log.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>

/* At the lowest priority, on a busy computer. */
static const double max_learning_s = 3600;

struct learner_queue {
    struct learner *learner;
    struct live_dictionary *live;
    struct learner_queue *next;
    struct handoff incoming; /* read under the lock */
    atomic_size_t n_incoming;

    /* The learning thread's own. */
    struct training_set training_set;
    uint64_t last_stored_call; /* earlier calls than this run's are read from the store, once */
    bool has_loaded;
    size_t n_unlearned;
    double learned_at_s;

    pthread_mutex_t lock; /* other threads only try it */
    struct training_set waiting;
};

struct learner {
    struct dictionary_config config;
    struct learner_options options;
    struct worker *worker, *trimmer;
    struct learner_queue *_Atomic queues;
    atomic_bool is_held;
    double rest_until_s;
    _Atomic double last_cpu_s;
};

static struct training_pool pool_of(const struct live_dictionary *live)
{
    return (struct training_pool){live_dictionary_identity(live)->id, GRID_VERSION};
}

static struct learning learning_for(const struct live_dictionary *live,
                                    const struct dictionary_config *config)
{
    return config_learning(config, preset_detectors[live_dictionary_identity(live)->preset].kind);
}

static void load_training_set(struct learner_queue *queue)
{
    struct learner *learner = queue->learner;
    struct error error;
    struct database *database = store_connect(learner->options.store, &error);
    if (database)
        queue->n_unlearned =
            stored_recent_calls(database, pool_of(queue->live), queue->last_stored_call,
                                (size_t)learner->config.sample_calls, &queue->training_set);
    if (!database || !database_finish(database, &error))
        log_warning("learning without some earlier calls: %s", error.message);
    for (size_t i = 0; i < queue->training_set.n; i++) {
        struct training_call *call = queue->training_set.calls[i];
        call->match.label = live_dictionary_label(queue->live, &call->patch).learned_label;
    }
    queue->has_loaded = true;
}

/* Under the lock. */
static void collect_incoming(struct learner_queue *queue)
{
    for (struct training_call *call; (call = handoff_pop(&queue->incoming)); queue->n_incoming--)
        training_set_add(&queue->waiting, call);
}

static void take_in_new_calls(struct learner_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    collect_incoming(queue);
    struct training_set arrived = queue->waiting;
    queue->waiting = (struct training_set){0};
    pthread_mutex_unlock(&queue->lock);
    /* Not before, so that an idle cage keeps no training set in memory. */
    if (arrived.n && !queue->has_loaded)
        load_training_set(queue);
    for (size_t i = 0; i < arrived.n; i++)
        training_set_add(&queue->training_set, arrived.calls[i]);
    queue->n_unlearned += arrived.n;
    free(arrived.calls);
    training_set_trim(&queue->training_set, (size_t)queue->learner->config.sample_calls);
}

static bool is_due(const struct learner_queue *queue)
{
    const struct dictionary_config *config = &queue->learner->config;
    struct dictionary *newest = live_dictionary_newest(queue->live);
    bool can_label = newest && newest->grid_version == GRID_VERSION;
    dictionary_release(newest);
    return !live_dictionary_is_frozen(queue->live) &&
           (can_label ? queue->n_unlearned >= (size_t)config->relearn_calls
                      : queue->training_set.n >= (size_t)config->min_calls);
}

/* Learns the dictionary that is due and has waited longest. */
static double learn_round(void *user)
{
    struct learner *learner = user;
    struct learner_queue *chosen = NULL;
    for (struct learner_queue *queue = learner->queues; queue; queue = queue->next) {
        take_in_new_calls(queue);
        if (is_due(queue) && (!chosen || queue->learned_at_s < chosen->learned_at_s))
            chosen = queue;
    }
    double began_s = clock_steady_s(learner->options.clock);
    if (!chosen || learner->is_held)
        return INFINITY;
    if (began_s < learner->rest_until_s)
        return learner->rest_until_s - began_s;

    double cpu_before_s = thread_cpu_s();
    if (live_dictionary_learn(chosen->live, &chosen->training_set,
                              learning_for(chosen->live, &learner->config)))
        chosen->n_unlearned = 0;
    chosen->learned_at_s = clock_steady_s(learner->options.clock);
    learner->last_cpu_s = thread_cpu_s() - cpu_before_s;
    learner->rest_until_s = began_s + learner->last_cpu_s / learner->options.cpu_share;
    worker_wake(learner->trimmer);
    return 0;
}

/* Hands the learner's working memory back to the system. That takes the lock of every heap, and so
 * is not for the learner itself, which may be kept off the processor while it holds one. */
static double trim_round(void *user)
{
    (void)user;
    malloc_trim(0);
    return INFINITY;
}

struct learner *learner_create(const struct dictionary_config *config,
                               struct learner_options options)
{
    struct learner *learner = NEW(struct learner);
    learner->config = *config;
    learner->options = options;
    learner->trimmer = worker_start((struct worker_job){
        .name = "trim", .threading = options.threading, .max_round_s = 60, .round = trim_round});
    learner->worker = worker_start((struct worker_job){.name = "learner",
                                                       .threading = options.threading,
                                                       .niceness = 19,
                                                       .max_round_s = max_learning_s,
                                                       .round = learn_round,
                                                       .user = learner});
    return learner;
}

void learner_destroy(struct learner *learner)
{
    if (!learner)
        return;
    worker_stop(learner->worker);
    worker_stop(learner->trimmer);
    for (struct learner_queue *queue = learner->queues, *next; queue; queue = next) {
        next = queue->next;
        collect_incoming(queue);
        training_set_free(&queue->waiting);
        training_set_free(&queue->training_set);
        pthread_mutex_destroy(&queue->lock);
        free(queue);
    }
    free(learner);
}

void learner_hold(struct learner *learner, bool is_held)
{
    if (learner && atomic_exchange(&learner->is_held, is_held) != is_held)
        worker_wake(learner->worker);
}

/* The first release kept them, and a frozen dictionary has no next version to drop them. */
static void drop_ended_examples(struct store *store, struct live_dictionary *live)
{
    struct dictionary *newest = live_dictionary_newest(live);
    if (!newest)
        return;
    struct transaction *transaction = transaction_create();
    transaction_drop_ended_examples(transaction, newest);
    store_save(store, transaction);
    dictionary_release(newest);
}

struct learner_queue *learner_open_queue(struct learner *learner, struct live_dictionary *live)
{
    for (struct learner_queue *queue = learner->queues; queue; queue = queue->next)
        if (queue->live == live)
            return queue;
    drop_ended_examples(learner->options.store, live);
    struct learner_queue *queue = NEW(struct learner_queue);
    queue->learner = learner;
    queue->live = live;
    queue->last_stored_call = store_last_call(learner->options.store);
    pthread_mutex_init(&queue->lock, NULL);
    queue->next = learner->queues;
    learner->queues = queue;
    return queue;
}

void learner_add(struct learner_queue *queue, uint64_t call, const struct patch *patch, int label)
{
    struct training_call *added = NEW(struct training_call);
    *added = (struct training_call){.id = call, .match = {.label = label}, .patch = *patch};
    size_t n_incoming = ++queue->n_incoming;
    handoff_push(&queue->incoming, added);
    /* A starved learner must not let memory grow. Trimming scans all waiting calls, so it is
     * done only when many have arrived. */
    size_t max_calls = (size_t)queue->learner->config.sample_calls;
    if (n_incoming > max_calls / 4 && pthread_mutex_trylock(&queue->lock) == 0) {
        collect_incoming(queue);
        training_set_trim(&queue->waiting, max_calls);
        pthread_mutex_unlock(&queue->lock);
    }
    worker_wake(queue->learner->worker);
}

double learner_last_cpu_s(const struct learner *learner)
{
    return learner ? learner->last_cpu_s : 0;
}

bool learn_from_store(struct live_dictionary *live, const struct dictionary_config *config,
                      struct store *store, struct error *error)
{
    struct database *database = store_flush(store, error) ? store_read(store, error) : NULL;
    if (!database)
        return false;
    struct training_set training_set = {0};
    stored_even_calls(database, pool_of(live), (size_t)config->sample_calls, &training_set);
    bool is_read = database_finish(database, error);
    struct learning learning = learning_for(live, config);
    learning.afresh = true;
    if (is_read && training_set.n)
        live_dictionary_learn(live, &training_set, learning);
    training_set_free(&training_set);
    return is_read;
}
