#include "daemon/capture/cage_set.h"

#include "daemon/capture/capture_thread.h"
#include "daemon/system/clock.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct running_cage {
    struct cage *cage;
    struct capture_thread *thread;
    double unwell_since_s; /* It is on the wall clock, and NaN while the cage is ok. */
    double opened_s;       /* NaN until its thread has been started */
};

struct cage_set {
    struct engine *engine;
    struct outputs *outputs;
    bool has_started;

    struct capture_thread *threads[MAX_CAGES];
    size_t n_threads;

    pthread_mutex_t lock; /* for changing the cages, and for reading them on another thread */
    struct running_cage cages[MAX_CAGES];
    size_t n_cages;
};

struct cage_set *cage_set_create(struct engine *engine)
{
    struct cage_set *set = NEW(struct cage_set);
    set->engine = engine;
    set->outputs = outputs_create(false);
    pthread_mutex_init(&set->lock, NULL);
    return set;
}

static bool is_unchanged(const struct cage_config *old, const struct config *config)
{
    const struct cage_config *wanted = config_cage(config, old->name);
    return wanted && cage_config_is_equal(old, wanted);
}

static void remove_changed_cages(struct cage_set *set, const struct config *config)
{
    for (size_t i = set->n_cages; i--;) {
        struct running_cage running = set->cages[i];
        if (is_unchanged(cage_config(running.cage), config))
            continue;
        pthread_mutex_lock(&set->lock);
        memmove(&set->cages[i], &set->cages[i + 1], (--set->n_cages - i) * sizeof running);
        pthread_mutex_unlock(&set->lock);
        capture_thread_detach(running.thread, running.cage);
        call_path_withdraw(cage_call_path(running.cage));
        cage_close(running.cage);
    }
}

static bool is_needed(const struct capture_thread *thread, const struct config *config)
{
    for (size_t i = 0; i < config->n_cages; i++)
        if (capture_thread_serves(thread, &config->cages[i].source))
            return true;
    return false;
}

/* All at once and before their cages close, or each close would wait its turn among the rest. */
static void stop_unneeded_capture_threads(struct cage_set *set, const struct config *config)
{
    for (size_t i = 0; i < set->n_threads; i++)
        if (!is_needed(set->threads[i], config))
            capture_thread_ask_to_stop(set->threads[i]);
}

static void remove_unneeded_capture_threads(struct cage_set *set, const struct config *config)
{
    for (size_t i = set->n_threads; i--;)
        if (!is_needed(set->threads[i], config)) {
            capture_thread_destroy(set->threads[i]);
            set->threads[i] = set->threads[--set->n_threads];
        }
}

static struct capture_thread *capture_thread_for(struct cage_set *set,
                                                 const struct cage_config *cage)
{
    for (size_t i = 0; i < set->n_threads; i++)
        if (capture_thread_serves(set->threads[i], &cage->source))
            return set->threads[i];
    struct source_request request = source_request_for(set->engine->config, cage);
    return set->threads[set->n_threads++] = capture_thread_create(&request, set->engine);
}

static bool give_triggers(const struct cage_set *set, struct cage *cage,
                          const struct config *config, struct error *error)
{
    struct trigger_list *list = NULL;
    struct database *database = NULL;
    if (config->n_triggers) {
        if (!(database = store_read(set->engine->store, error)))
            return false;
        const char *name = cage_config(cage)->name;
        list = trigger_list_create(config, name, name, set->outputs, database);
    }
    cage_triggers_replace(cage_triggers(cage), list);
    return !database || database_finish(database, error);
}

/* A cage that is there already gets only its triggers anew, and goes on listening meanwhile. */
static bool add_cage(struct cage_set *set, const struct config *all,
                     const struct cage_config *config, struct error *error)
{
    for (size_t i = 0; i < set->n_cages; i++)
        if (strcmp(cage_config(set->cages[i].cage)->name, config->name) == 0)
            return give_triggers(set, set->cages[i].cage, all, error);
    struct cage *cage =
        cage_open(set->engine, config, set->has_started ? "reconfigured" : "down", error);
    if (!cage)
        return error_prefix(error, "[cage %s]", config->name);
    bool has_triggers = give_triggers(set, cage, all, error);
    struct capture_thread *thread = capture_thread_for(set, config);
    capture_thread_attach(thread, cage);
    pthread_mutex_lock(&set->lock);
    set->cages[set->n_cages++] = (struct running_cage){
        .cage = cage, .thread = thread, .unwell_since_s = NAN, .opened_s = NAN};
    pthread_mutex_unlock(&set->lock);
    return has_triggers;
}

bool cage_set_apply(struct cage_set *set, const struct config *config, struct error *error)
{
    if (!outputs_apply(set->outputs, config, error))
        return false;
    stop_unneeded_capture_threads(set, config);
    remove_changed_cages(set, config);
    remove_unneeded_capture_threads(set, config);
    bool has_all = true;
    for (size_t i = 0; i < config->n_cages; i++)
        has_all = add_cage(set, config, &config->cages[i], has_all ? error : &(struct error){0}) &&
                  has_all;
    engine_expect_cages(set->engine, config->n_cages);
    for (size_t i = 0; i < set->n_threads; i++)
        capture_thread_start(set->threads[i], listening_niceness(set->n_threads));
    pthread_mutex_lock(&set->lock);
    for (size_t i = 0; i < set->n_cages; i++)
        set->cages[i].opened_s = fmin(set->cages[i].opened_s, clock_steady_s(set->engine->clock));
    pthread_mutex_unlock(&set->lock);
    set->has_started = true;
    return has_all;
}

void cage_set_destroy(struct cage_set *set)
{
    if (!set)
        return;
    cage_set_apply(set, &(struct config){0}, NULL);
    outputs_destroy(set->outputs);
    pthread_mutex_destroy(&set->lock);
    free(set);
}

/* A trigger that cannot do its job makes its cage unwell. */
static void take_health_of_triggers(struct cage_status *status)
{
    for (size_t i = 0; i < status->n_triggers && status->health == HEALTH_OK; i++) {
        const struct trigger_status *trigger = &status->triggers[i];
        status->health = trigger->state == TRIGGER_STATE_OUTPUT_FAILED  ? HEALTH_OUTPUT_FAILED
                         : trigger->state == TRIGGER_STATE_TYPE_MISSING ? HEALTH_TYPE_MISSING
                                                                        : HEALTH_OK;
        if (status->health != HEALTH_OK)
            error_write(&status->detail, "[trigger %s]: %s", trigger->name, trigger->detail);
    }
}

static struct cage_report report_on(const struct cage_set *set, const struct running_cage *running,
                                    double now_s)
{
    const struct cage_config *config = cage_config(running->cage);
    const struct call_path *path = cage_call_path(running->cage);
    struct cage_report report = {.cage = path->cage,
                                 .preset = (enum preset)config->preset,
                                 .status = cage_status(running->cage)};
    double speed =
        config->source.kind == SOURCE_SIMULATOR ? set->engine->config->simulator.speed : 1;
    double due_s = config->source.kind == SOURCE_FOLDER ? cage_files_span_s(running->cage)
                                                        : speed * (now_s - running->opened_s);
    report.coverage = report.status.listened_s < due_s ? report.status.listened_s / due_s : 1;
    snprintf(report.dictionary, sizeof report.dictionary, "%s", call_path_dictionary_id(path));
    char *source = source_describe(&config->source);
    snprintf(report.source, sizeof report.source, "%s", source);
    free(source);
    /* A microphone is often unplugged for cleaning, and that is then no fault. */
    report.paused_until_s =
        pauses_until_s(set->engine->pauses, config->name, clock_wall_s(set->engine->clock));
    if (!isnan(report.paused_until_s)) {
        report.status.health = HEALTH_PAUSED;
        report.status.detail = (struct error){0};
    }
    if (capture_thread_is_hung(running->thread))
        report.status.health = HEALTH_HUNG;
    return report;
}

void cage_set_add_reports(struct cage_set *set, struct cage_reports *reports)
{
    struct error disk_cause;
    enum health disk_health = engine_disk_health(set->engine, &disk_cause);
    pthread_mutex_lock(&set->lock);
    for (size_t i = 0; i < set->n_cages; i++) {
        struct cage_report report =
            report_on(set, &set->cages[i], clock_steady_s(set->engine->clock));
        if (report.status.health == HEALTH_OK) {
            report.status.health = disk_health;
            report.status.detail = disk_cause;
        }
        take_health_of_triggers(&report.status);
        double *since_s = &set->cages[i].unwell_since_s;
        *since_s = report.status.health == HEALTH_OK || report.status.health == HEALTH_PAUSED
                       ? NAN
                       : fmin(*since_s, clock_wall_s(set->engine->clock));
        report.unwell_since_s = *since_s;
        cage_reports_add(reports, &report);
    }
    pthread_mutex_unlock(&set->lock);
}

void cage_set_watch(struct cage_set *set, const char *cage, bool wants_spectrum,
                    bool wants_sounding)
{
    pthread_mutex_lock(&set->lock);
    for (size_t i = 0; i < set->n_cages; i++)
        if (strcmp(cage_config(set->cages[i].cage)->name, cage) == 0) {
            cage_set_watched(set->cages[i].cage, wants_spectrum);
            cage_triggers_set_subscribed(cage_triggers(set->cages[i].cage), wants_sounding);
        }
    pthread_mutex_unlock(&set->lock);
}
