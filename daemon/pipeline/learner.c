#include "daemon/pipeline/learner.h"

#include "daemon/system/clock.h"
#include "daemon/system/log.h"
#include "daemon/system/worker.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>

struct course {
    struct learner *learner;
    struct lexicon *lexicon;
    struct course *_Atomic next;

    /* The learning thread's own. */
    struct sample sample;
    uint64_t last_stored_call; /* earlier calls than this run's are read from the store, once */
    bool has_loaded;
    size_t n_unlearned;
    double learned_at_s;

    pthread_mutex_t lock;
    struct sample inbox;
};

struct learner {
    struct dictionary_config config;
    struct store *store;
    struct worker *worker;
    struct course *_Atomic courses;
    double rest_until_s;
    _Atomic double last_duration_s;
};

static struct learning learning_for(const struct lexicon *lexicon,
                                    const struct dictionary_config *config)
{
    return config_learning(config, preset_voices[lexicon_identity(lexicon)->preset].kind);
}

static void learn(struct lexicon *lexicon, struct sample *sample, struct learning learning)
{
    struct dictionary *previous = lexicon_newest(lexicon);
    struct dictionary *next =
        dictionary_learn(lexicon_identity(lexicon)->id, previous, sample, &learning);
    lexicon_adopt(lexicon, next, sample);
    dictionary_release(next);
    dictionary_release(previous);
}

static void load_sample(struct course *course)
{
    struct learner *learner = course->learner;
    struct error error;
    struct database *database = database_open(store_folder(learner->store), DATABASE_READ, &error);
    if (database)
        course->n_unlearned =
            stored_sample(database, lexicon_identity(course->lexicon)->id, course->last_stored_call,
                          (size_t)learner->config.sample_calls, &course->sample);
    if (!database || !database_finish(database, &error))
        log_warning("learning without some earlier calls: %s", error.message);
    for (size_t i = 0; i < course->sample.n; i++) {
        struct sampled_call *call = course->sample.calls[i];
        call->verdict.label = lexicon_label(course->lexicon, &call->patch).learned_label;
    }
    course->has_loaded = true;
}

/* Takes in the new calls. Returns whether it is time to learn. */
static bool catch_up(struct course *course)
{
    const struct dictionary_config *config = &course->learner->config;
    pthread_mutex_lock(&course->lock);
    struct sample arrived = course->inbox;
    course->inbox = (struct sample){0};
    pthread_mutex_unlock(&course->lock);
    /* An idle cage needs no sample in memory. */
    if (arrived.n && !course->has_loaded)
        load_sample(course);
    for (size_t i = 0; i < arrived.n; i++)
        sample_add(&course->sample, arrived.calls[i]);
    course->n_unlearned += arrived.n;
    free(arrived.calls);
    sample_trim(&course->sample, (size_t)config->sample_calls);

    struct dictionary *newest = lexicon_newest(course->lexicon);
    bool is_due = newest ? course->n_unlearned >= (size_t)config->relearn_calls
                         : course->sample.n >= (size_t)config->min_calls;
    dictionary_release(newest);
    return is_due && !lexicon_is_frozen(course->lexicon);
}

static double learn_round(void *user)
{
    struct learner *learner = user;
    struct course *longest_waiting = NULL;
    for (struct course *course = learner->courses; course; course = course->next)
        if (catch_up(course) &&
            (!longest_waiting || course->learned_at_s < longest_waiting->learned_at_s))
            longest_waiting = course;
    if (!longest_waiting)
        return INFINITY;
    if (learner->worker && clock_steady_s() < learner->rest_until_s)
        return learner->rest_until_s - clock_steady_s();

    double began_s = clock_steady_s();
    double cpu_before_s = clock_read_s(CLOCK_THREAD_CPUTIME_ID);
    learn(longest_waiting->lexicon, &longest_waiting->sample,
          learning_for(longest_waiting->lexicon, &learner->config));
    malloc_trim(0); /* hands the working memory back */
    longest_waiting->n_unlearned = 0;
    longest_waiting->learned_at_s = clock_steady_s();
    learner->last_duration_s = clock_read_s(CLOCK_THREAD_CPUTIME_ID) - cpu_before_s;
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
                                                           .patience_s = 3600,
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
    for (struct course *course = learner->courses, *next; course; course = next) {
        next = course->next;
        sample_free(&course->sample);
        sample_free(&course->inbox);
        pthread_mutex_destroy(&course->lock);
        free(course);
    }
    free(learner);
}

struct course *learner_enrol(struct learner *learner, struct lexicon *lexicon)
{
    for (struct course *course = learner->courses; course; course = course->next)
        if (course->lexicon == lexicon)
            return course;
    struct course *course = NEW(struct course);
    course->learner = learner;
    course->lexicon = lexicon;
    course->last_stored_call = store_last_call(learner->store);
    pthread_mutex_init(&course->lock, NULL);
    course->next = learner->courses;
    learner->courses = course;
    return course;
}

void learner_add(struct course *course, uint64_t call, const struct patch *patch,
                 struct verdict verdict)
{
    struct learner *learner = course->learner;
    struct sampled_call *sampled = NEW(struct sampled_call);
    *sampled = (struct sampled_call){.id = call, .verdict = verdict, .patch = *patch};
    pthread_mutex_lock(&course->lock);
    sample_add(&course->inbox, sampled);
    /* In batches, since trimming looks at every call. */
    if (course->inbox.n > (size_t)learner->config.sample_calls * 5 / 4)
        sample_trim(&course->inbox, (size_t)learner->config.sample_calls);
    pthread_mutex_unlock(&course->lock);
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

bool learn_from_store(struct lexicon *lexicon, const struct dictionary_config *config,
                      struct store *store, struct error *error)
{
    struct database *database =
        store_flush(store, error) ? database_open(store_folder(store), DATABASE_READ, error) : NULL;
    if (!database)
        return false;
    struct sample sample = {0};
    stored_even_sample(database, lexicon_identity(lexicon)->id, (size_t)config->sample_calls,
                       &sample);
    bool is_read = database_finish(database, error);
    struct learning learning = learning_for(lexicon, config);
    learning.afresh = true;
    if (is_read && sample.n)
        learn(lexicon, &sample, learning);
    sample_free(&sample);
    return is_read;
}
