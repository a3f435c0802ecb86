#include "daemon/engine/watcher.h"

#include "daemon/engine/cage_history.h"
#include "daemon/store/notices.h"
#include "daemon/system/log.h"

#include <math.h>
#include <stdlib.h>

static const double min_rest_s = 2, max_rest_s = 300;
static const double cpu_share = 0.02;
/* By then a live cage has saved the last calls of a quarter of an hour. */
static const double saved_within_s = 60;

struct watcher {
    struct store *store;
    struct worker *worker;
    atomic_bool is_stopping;
    bool is_live;
    size_t n_added;
};

/* A live cage is judged in whole quarters of an hour, unless its audio has stopped coming. */
static double due_until_s(const struct watcher *self, const struct heard_cage *heard, double now_s)
{
    double quarter_s = floor(heard->until_s / QUARTER_S) * QUARTER_S;
    bool is_under_way = self->is_live && now_s < quarter_s + QUARTER_S + saved_within_s;
    return is_under_way ? fmin(heard->until_s, fmax(quarter_s, heard->judged_until_s))
                        : heard->until_s;
}

/* Each notice is saved together with the time up to which it was judged, and with the ends of those
 * before it. After a crash none is therefore lost, and none is told twice. */
static void save(struct watcher *self, const struct heard_cage *heard,
                 const struct notices *notices, size_t n_stored, double to_s)
{
    struct transaction *transaction = transaction_create();
    for (size_t i = 0; i < notices->n; i++) {
        struct cage_notice notice = {heard->cage, notices->items[i]};
        if (i < n_stored) {
            if (notice.notice.until_s >= heard->judged_until_s)
                transaction_end_notice(transaction, &notice);
            continue;
        }
        transaction_add_notice(transaction, &notice);
        /* Its quarter is judged again, since that may hold a notice of the other kind. */
        transaction_set_judged(transaction, heard->cage.name, notice.notice.time_s - 1);
        store_save(self->store, transaction);
        transaction = transaction_create();
        self->n_added++;
        if (self->is_live) {
            char *text = notice_text(&notice.notice);
            log_info("cage %s: %s: %s", heard->cage.name, notice_kind_names[notice.notice.kind],
                     text);
            free(text);
        }
    }
    transaction_set_judged(transaction, heard->cage.name, to_s);
    store_save(self->store, transaction);
}

static bool judge_all(struct watcher *self, struct error *error)
{
    struct database *database = store_connect(self->store, error);
    if (!database)
        return false;
    database_interrupt_when(database, &self->is_stopping);
    double now_s = clock_wall_s(store_clock(self->store));
    struct heard_cages cages = stored_heard_cages(database, now_s);
    for (size_t i = 0; i < cages.n; i++) {
        const struct heard_cage *heard = &cages.items[i];
        double to_s = due_until_s(self, heard, now_s);
        if (to_s == heard->judged_until_s)
            continue;
        struct notices notices = stored_notices(database, heard->cage.name, to_s);
        size_t n_stored = notices.n;
        cage_history_judge(&(struct cage_in_store){database, store_folder(self->store), heard},
                           to_s, &notices);
        if (!database_has_failed(database))
            save(self, heard, &notices, n_stored, to_s);
        free(notices.items);
    }
    free(cages.items);
    return database_finish(database, error);
}

static double watch_round(void *user)
{
    struct watcher *self = user;
    /* What was judged earlier must be in the store, or it would be judged and told again. */
    if (self->n_added && !store_flush(self->store, &(struct error){0}))
        return min_rest_s;
    self->n_added = 0;
    double began_s = thread_cpu_s();
    struct error error;
    if (store_status(self->store).health == HEALTH_OK && !judge_all(self, &error) &&
        !self->is_stopping) {
        log_warning("the cages could not be compared with their past: %s", error.message);
        return max_rest_s;
    }
    return fmin(max_rest_s, fmax(min_rest_s, (thread_cpu_s() - began_s) / cpu_share));
}

struct watcher *watcher_start(struct store *store)
{
    struct watcher *self = NEW(struct watcher);
    *self = (struct watcher){.store = store, .is_live = true};
    self->worker = worker_start((struct worker_job){.name = "watch",
                                                    .niceness = 10,
                                                    .max_round_s = INFINITY,
                                                    .round = watch_round,
                                                    .user = self});
    return self;
}

void watcher_stop(struct watcher *self)
{
    if (!self)
        return;
    self->is_stopping = true;
    worker_stop(self->worker);
    free(self);
}

bool watcher_catch_up(struct store *store, size_t *n_added, struct error *error)
{
    struct watcher self = {.store = store};
    bool is_done = store_flush(store, error) && judge_all(&self, error);
    *n_added = self.n_added;
    return is_done;
}
