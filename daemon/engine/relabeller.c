#include "daemon/engine/relabeller.h"

#include "daemon/dictionary/examples.h"
#include "daemon/dictionary/relabel.h"
#include "daemon/store/calls.h"
#include "daemon/store/relabelling.h"
#include "daemon/system/log.h"
#include "proto/status.h"

#include <stdlib.h>

static const double look_every_s = 0.25;
static const double retry_s = 10;
static const double max_wait_s = 2; /* of a request, and of a stop */

struct relabeller {
    struct relabeller_options options;
    struct worker *worker; /* NULL without a thread of its own */
    struct progress progress;
    _Atomic uint64_t n_asked, n_answered; /* requests to catch up */
    _Atomic double stop_by_s;

    /* The thread's own. */
    uint64_t seen_revisions;
    bool looks_again;
    double rest_until_s;
};

struct work {
    bool labels; /* of the calls that an earlier version has labelled */
    bool names;  /* and labels, of all calls */
};

static struct work work_due(struct database *database, const char *id,
                            const struct dictionary *newest)
{
    return (struct work){.labels = newest && stored_labels_are_behind(database, newest),
                         .names = stored_names_are_behind(database, id)};
}

bool relabelling_is_due(struct database *database)
{
    size_t count;
    struct dictionary_identity *identities = stored_identities(database, &count);
    bool is_due = false;
    for (size_t i = 0; !is_due && i < count; i++) {
        struct dictionary *newest = stored_dictionary(database, identities[i].id);
        struct work work = work_due(database, identities[i].id, newest);
        is_due = work.labels || work.names;
        dictionary_release(newest);
    }
    free(identities);
    return is_due;
}

/* The examples are noted as they were before the work, so that a change meanwhile stays due. */
static bool do_work(const struct relabeller_options *options, struct database *database,
                    struct live_dictionary *live, struct work work, struct progress *progress,
                    uint64_t *n_labelled, struct error *error)
{
    const char *id = live_dictionary_identity(live)->id;
    char *examples = stored_examples_text(database, id);
    live_dictionary_load_examples(live, database);
    progress_begin_stage(progress, STAGE_LABELLING, stored_call_count(database, id));
    enum relabelling_extent extent = !work.names ? RELABEL_OUTDATED
                                     : stored_names_are_earlier(database, id)
                                         ? RELABEL_ALL_BUT_KEEP_NAMES
                                         : RELABEL_ALL;
    bool is_done = calls_file_begin_change(options->calls_file, error) &&
                   !database_check(database, error) &&
                   relabel_calls(options->store, live, extent, progress, error);
    *n_labelled = progress->done;
    if (is_done && work.names) {
        struct transaction *transaction = transaction_create();
        transaction_note_names_spread(transaction, id, examples);
        store_save(options->store, transaction);
    }
    free(examples);
    calls_file_end_change(options->calls_file);
    return is_done && store_flush(options->store, error);
}

static bool do_all_due(const struct relabeller_options *options, struct progress *progress,
                       struct error *error)
{
    struct database *database =
        store_flush(options->store, error) ? store_connect(options->store, error) : NULL;
    bool is_well = database;
    struct live_dictionary *live;
    for (size_t i = 0; is_well && (live = dictionary_registry_at(options->registry, i)); i++) {
        struct dictionary *newest = live_dictionary_newest(live);
        struct work work = work_due(database, live_dictionary_identity(live)->id, newest);
        dictionary_release(newest);
        is_well = !database_check(database, error) &&
                  ((!work.labels && !work.names) ||
                   do_work(options, database, live, work, progress, &(uint64_t){0}, error));
    }
    database_close(database);
    return is_well;
}

/* It looks at the store once more after each change of a dictionary, for what was saved just after
 * that. */
static double relabel_round(void *user)
{
    struct relabeller *self = user;
    uint64_t n_asked = self->n_asked;
    uint64_t revisions = dictionary_registry_revision(self->options.registry);
    bool has_changed = revisions != self->seen_revisions;
    double began_s = clock_steady_s(system_clock);
    if (n_asked == self->n_answered &&
        ((!has_changed && !self->looks_again) || began_s < self->rest_until_s))
        return look_every_s;

    struct error error;
    bool is_well = store_status(self->options.store).health == HEALTH_OK;
    if (is_well && !(is_well = do_all_due(&self->options, &self->progress, &error)) &&
        !self->progress.is_cancelled)
        log_warning("stored calls keep their older labels for now: %s", error.message);
    double taken_s = clock_steady_s(system_clock) - began_s;
    self->rest_until_s = began_s + (is_well ? taken_s / self->options.cpu_share : retry_s);
    self->seen_revisions = revisions;
    self->looks_again = has_changed || !is_well;
    self->n_answered = n_asked;
    return look_every_s;
}

static void cancel_if_late(struct progress *progress)
{
    const struct relabeller *self =
        (struct relabeller *)((char *)progress - offsetof(struct relabeller, progress));
    progress->is_cancelled = clock_steady_s(system_clock) > self->stop_by_s;
}

struct relabeller *relabeller_create(struct relabeller_options options)
{
    struct relabeller *self = NEW(struct relabeller);
    self->options = options;
    self->stop_by_s = INFINITY;
    self->progress.advanced = cancel_if_late;
    if (options.threading == OWN_THREAD && !store_is_read_only(options.store))
        self->worker = worker_start((struct worker_job){.name = "relabel",
                                                        .niceness = 19,
                                                        .max_round_s = INFINITY,
                                                        .round = relabel_round,
                                                        .user = self});
    return self;
}

void relabeller_destroy(struct relabeller *self)
{
    if (self && self->worker) {
        self->stop_by_s = clock_steady_s(system_clock) + max_wait_s;
        worker_stop(self->worker);
        if (store_status(self->options.store).health == HEALTH_OK)
            do_all_due(&self->options, &self->progress, &(struct error){""});
    }
    free(self);
}

bool relabeller_catch_up(struct relabeller *self, uint64_t revision, struct progress *progress,
                         struct error *error)
{
    if (!self->worker)
        return do_all_due(&self->options, progress, error);
    if (revision == dictionary_registry_revision(self->options.registry))
        return true;
    uint64_t ticket = ++self->n_asked;
    worker_wake(self->worker);
    double until_s = clock_steady_s(system_clock) + max_wait_s;
    while (self->n_answered < ticket && clock_steady_s(system_clock) < until_s)
        thread_sleep(0.002);
    return true;
}

bool relabeller_redo_all(struct relabeller *self, struct live_dictionary *live,
                         struct progress *progress, uint64_t *n_calls, struct error *error)
{
    struct database *database = store_read(self->options.store, error);
    if (!database)
        return false;
    struct work work = {.labels = true, .names = true};
    bool is_done = do_work(&self->options, database, live, work, progress, n_calls, error);
    database_close(database);
    return is_done;
}
