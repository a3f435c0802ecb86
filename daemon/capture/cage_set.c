#include "daemon/capture/cage_set.h"

#include "daemon/capture/capture_thread.h"
#include "daemon/system/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct member {
    struct cage *cage;
    struct capture_thread *capture_thread;
    double opened_s;
};

struct cage_set {
    struct engine *engine;
    bool has_started;
    atomic_bool is_changing;
    struct capture_thread *capture_threads[MAX_CAGES];
    size_t n_capture_threads;

    pthread_mutex_t lock; /* for changing the members, and for reading them on another thread */
    struct member members[MAX_CAGES];
    size_t n_members;
};

struct cage_set *cage_set_create(struct engine *engine)
{
    struct cage_set *cage_set = NEW(struct cage_set);
    cage_set->engine = engine;
    pthread_mutex_init(&cage_set->lock, NULL);
    return cage_set;
}

static bool is_unchanged(const struct cage_config *old, const struct config *config)
{
    const struct cage_config *new = config_cage(config, old->name);
    return new &&cage_config_is_equal(old, new);
}

static void remove_changed_cages(struct cage_set *cage_set, const struct config *config)
{
    for (size_t i = cage_set->n_members; i--;) {
        struct member member = cage_set->members[i];
        if (is_unchanged(cage_config(member.cage), config))
            continue;
        pthread_mutex_lock(&cage_set->lock);
        memmove(&cage_set->members[i], &cage_set->members[i + 1],
                (--cage_set->n_members - i) * sizeof member);
        pthread_mutex_unlock(&cage_set->lock);
        capture_thread_detach(member.capture_thread, member.cage);
        cage_close(member.cage);
    }
}

static bool is_needed(const struct capture_thread *capture_thread, const struct config *config)
{
    for (size_t i = 0; i < config->n_cages; i++)
        if (capture_thread_serves(capture_thread, &config->cages[i].source))
            return true;
    return false;
}

static void remove_unneeded_capture_threads(struct cage_set *cage_set, const struct config *config)
{
    for (size_t i = 0; i < cage_set->n_capture_threads; i++)
        if (!is_needed(cage_set->capture_threads[i], config))
            capture_thread_ask_to_stop(cage_set->capture_threads[i]);
    for (size_t i = cage_set->n_capture_threads; i--;)
        if (!is_needed(cage_set->capture_threads[i], config)) {
            capture_thread_destroy(cage_set->capture_threads[i]);
            cage_set->capture_threads[i] = cage_set->capture_threads[--cage_set->n_capture_threads];
        }
}

static struct capture_thread *capture_thread_for(struct cage_set *cage_set,
                                                 const struct cage_config *cage)
{
    for (size_t i = 0; i < cage_set->n_capture_threads; i++)
        if (capture_thread_serves(cage_set->capture_threads[i], &cage->source))
            return cage_set->capture_threads[i];
    struct source_request request = source_request_for(cage_set->engine->config, cage);
    return cage_set->capture_threads[cage_set->n_capture_threads++] =
               capture_thread_create(&request);
}

static bool add_cage(struct cage_set *cage_set, const struct cage_config *config,
                     struct error *error)
{
    for (size_t i = 0; i < cage_set->n_members; i++)
        if (strcmp(cage_config(cage_set->members[i].cage)->name, config->name) == 0)
            return true;
    struct cage *cage =
        cage_open(cage_set->engine, config, cage_set->has_started ? "reconfigured" : "down", error);
    if (!cage)
        return error_prefix(error, "[cage %s]", config->name);
    struct capture_thread *capture_thread = capture_thread_for(cage_set, config);
    capture_thread_attach(capture_thread, cage);
    pthread_mutex_lock(&cage_set->lock);
    cage_set->members[cage_set->n_members++] = (struct member){
        .cage = cage, .capture_thread = capture_thread, .opened_s = clock_steady_s(system_clock)};
    pthread_mutex_unlock(&cage_set->lock);
    return true;
}

bool cage_set_apply(struct cage_set *cage_set, const struct config *config, struct error *error)
{
    cage_set->is_changing = true;
    remove_changed_cages(cage_set, config);
    remove_unneeded_capture_threads(cage_set, config);
    bool has_all = true;
    for (size_t i = 0; i < config->n_cages; i++)
        has_all =
            add_cage(cage_set, &config->cages[i], has_all ? error : &(struct error){0}) && has_all;
    for (size_t i = 0; i < cage_set->n_capture_threads; i++)
        capture_thread_start(cage_set->capture_threads[i]);
    cage_set->has_started = true;
    cage_set->is_changing = false;
    return has_all;
}

bool cage_set_is_changing(const struct cage_set *cage_set)
{
    return cage_set->is_changing || cage_set->engine->is_stopping;
}

void cage_set_destroy(struct cage_set *cage_set)
{
    if (!cage_set)
        return;
    cage_set_apply(cage_set, &(struct config){0}, NULL);
    pthread_mutex_destroy(&cage_set->lock);
    free(cage_set);
}

struct cage_report *cage_set_report(struct cage_set *cage_set, size_t *count)
{
    struct error disk_cause;
    enum health disk_health = engine_disk_health(cage_set->engine, &disk_cause);
    pthread_mutex_lock(&cage_set->lock);
    *count = cage_set->n_members;
    struct cage_report *reports = NEW_ARRAY(struct cage_report, *count);
    for (size_t i = 0; i < *count; i++) {
        const struct member *member = &cage_set->members[i];
        const struct cage_config *config = cage_config(member->cage);
        struct cage_report *report = &reports[i];
        *report = (struct cage_report){.name = "",
                                       .source = config->source,
                                       .preset = (enum preset)config->preset,
                                       .live = cage_dictionary(member->cage),
                                       .status = cage_status(member->cage)};
        report->coverage =
            fmin(report->status.listened_s / (clock_steady_s(system_clock) - member->opened_s), 1);
        memcpy(report->name, config->name, sizeof report->name);
        if (capture_thread_is_hung(member->capture_thread)) {
            report->status.health = HEALTH_HUNG;
        } else if (report->status.health == HEALTH_OK) {
            report->status.health = disk_health;
            report->status.detail = disk_cause;
        }
    }
    pthread_mutex_unlock(&cage_set->lock);
    return reports;
}

void cage_set_set_watched(struct cage_set *cage_set, const char *cage, bool is_watched)
{
    pthread_mutex_lock(&cage_set->lock);
    for (size_t i = 0; i < cage_set->n_members; i++)
        if (strcmp(cage_config(cage_set->members[i].cage)->name, cage) == 0)
            cage_set_watched(cage_set->members[i].cage, is_watched);
    pthread_mutex_unlock(&cage_set->lock);
}
