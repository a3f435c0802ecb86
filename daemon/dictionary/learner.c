#include "daemon/dictionary/learner.h"

#include "daemon/store/training_sets.h"
#include "daemon/system/log.h"

#include <malloc.h>
#include <stdlib.h>

/* At the lowest priority, on a busy computer. */
static const double max_learning_s = 3600;
static const double retry_s = 2;
/* What is loaded saves a second or two, which is not worth its memory to a rare learning. */
static const double max_unused_s = 300;

struct learner_queue {
    struct learner *learner;
    struct live_dictionary *live;
    struct learner_queue *next;
    atomic_size_t n_incoming;

    /* The learning thread's own. */
    uint64_t last_stored_call; /* before this run */
    bool has_counted;
    size_t n_unlearned;
    double learned_at_s;
};

struct learner {
    struct dictionary_config config;
    struct learner_options options;
    struct worker *worker, *trimmer;
    struct learner_queue *_Atomic queues;
    atomic_bool is_held;
    double rest_until_s;
    _Atomic double last_cpu_s;

    /* Of the dictionary that was learned last. The others' calls are only in the store, so that
     * memory does not grow with the number of dictionaries. */
    const struct learner_queue *loaded;
    struct training_set training_set;
    struct memo memo;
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

static void unload(struct learner *learner)
{
    training_set_free(&learner->training_set);
    memo_forget(&learner->memo);
    learner->loaded = NULL;
}

/* Brings the training set up to date from the store. Returns whether it has any call. */
static bool load(struct learner *learner, const struct learner_queue *queue)
{
    struct training_set *training_set = &learner->training_set;
    if (learner->loaded != queue)
        unload(learner);
    size_t n_before = training_set->n;
    size_t max_calls = (size_t)learner->config.sample_calls;

    struct error error;
    struct database *database = store_connect(learner->options.store, &error);
    if (database && !n_before)
        stored_learned_calls(database, pool_of(queue->live), training_set);
    if (database)
        stored_later_calls(database, pool_of(queue->live), max_calls, training_set);
    if (!database || !database_finish(database, &error))
        log_warning("learning without some calls: %s", error.message);
    for (size_t i = n_before; training_set->n > max_calls && i < training_set->n; i++) {
        struct training_call *call = training_set->calls[i];
        call->match.label =
            live_dictionary_label(queue->live, &call->patch, call->time_s).learned_label;
    }
    struct learning learning = learning_for(queue->live, &learner->config);
    training_set_trim(training_set, max_calls, learning_follows_development(&learning));
    learner->loaded = queue;
    return training_set->n;
}

/* Not before its first call, so that an idle cage costs nothing. */
static void count_earlier_calls(struct learner_queue *queue)
{
    const struct dictionary_config *config = &queue->learner->config;
    size_t enough = (size_t)fmax(config->relearn_calls, config->min_calls);
    struct database *database = store_connect(queue->learner->options.store, &(struct error){0});
    if (database)
        queue->n_unlearned =
            stored_unlearned_count(database, pool_of(queue->live), queue->last_stored_call, enough);
    database_close(database);
    queue->has_counted = true;
}

static bool is_due(const struct learner_queue *queue)
{
    const struct dictionary_config *config = &queue->learner->config;
    struct dictionary *newest = live_dictionary_newest(queue->live);
    bool can_label = newest && newest->grid_version == GRID_VERSION;
    dictionary_release(newest);
    return !live_dictionary_is_frozen(queue->live) &&
           queue->n_unlearned >= (size_t)(can_label ? config->relearn_calls : config->min_calls);
}

/* Learns the dictionary that is due and has waited longest. */
static double learn_round(void *user)
{
    struct learner *learner = user;
    struct learner_queue *chosen = NULL;
    for (struct learner_queue *queue = learner->queues; queue; queue = queue->next) {
        if (queue->n_incoming && !queue->has_counted)
            count_earlier_calls(queue);
        queue->n_unlearned += atomic_exchange(&queue->n_incoming, 0);
        if (is_due(queue) && (!chosen || queue->learned_at_s < chosen->learned_at_s))
            chosen = queue;
    }
    double began_s = clock_steady_s(learner->options.clock);
    if (learner->loaded && began_s >= learner->loaded->learned_at_s + max_unused_s) {
        unload(learner);
        worker_wake(learner->trimmer);
    }
    if (!chosen || learner->is_held)
        return learner->loaded ? max_unused_s : INFINITY;
    if (began_s < learner->rest_until_s)
        return learner->rest_until_s - began_s;

    double cpu_before_s = thread_cpu_s();
    /* While the store cannot be written, there is nothing new to learn from. */
    bool has_calls =
        store_flush(learner->options.store, &(struct error){0}) && load(learner, chosen);
    struct learning learning = learning_for(chosen->live, &learner->config);
    learning.memo = &learner->memo;
    if (has_calls && live_dictionary_learn(chosen->live, &learner->training_set, learning))
        chosen->n_unlearned = 0;
    chosen->learned_at_s = clock_steady_s(learner->options.clock);
    learner->last_cpu_s = thread_cpu_s() - cpu_before_s;
    learner->rest_until_s =
        began_s + (has_calls ? learner->last_cpu_s / learner->options.cpu_share : retry_s);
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

        free(queue);
    }
    unload(learner);
    free(learner);
}

void learner_hold(struct learner *learner, bool is_held)
{
    if (learner && atomic_exchange(&learner->is_held, is_held) != is_held)
        worker_wake(learner->worker);
}

struct learner_queue *learner_open_queue(struct learner *learner, struct live_dictionary *live)
{
    for (struct learner_queue *queue = learner->queues; queue; queue = queue->next)
        if (queue->live == live)
            return queue;
    struct learner_queue *queue = NEW(struct learner_queue);
    queue->learner = learner;
    queue->live = live;
    queue->last_stored_call = store_last_call(learner->options.store);

    queue->next = learner->queues;
    learner->queues = queue;
    return queue;
}

void learner_note_call(struct learner_queue *queue)
{
    queue->n_incoming++;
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
