#include "daemon/store/store.h"

#include "daemon/store/events.h"
#include "daemon/system/files.h"
#include "daemon/system/handoff.h"
#include "daemon/system/log.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_WAITING_BYTES = 128 << 20,
    /* Ids are given out before anything about them is saved, so each commit reserves this many. */
    RESERVED_CALLS = 100000,
    CALLS_PER_RESERVED_RECORDING = 100,
};
static const double retry_s = 0.5;
static const double max_flush_s = 5;
static const double flush_check_s = 0.002;
static const double slow_disk_s = 2;
/* A restart would lose what is waiting, so the watchdog gives a slow disk this long. */
static const double max_commit_s = 600;

struct store {
    char *folder, *id;
    int lock_fd;
    struct store_options options;
    struct worker *worker;
    _Atomic uint64_t next_call, next_recording;
    _Atomic double free_mb;
    struct handoff incoming; /* read under the lock */
    atomic_size_t waiting_bytes;

    /* The writer's own. */
    struct database *database;
    double retry_at_s;

    pthread_mutex_t lock;
    struct transaction *oldest, **end;
    struct transaction *first_unannounced;
    uint64_t n_queued;
    _Atomic uint64_t n_saved; /* so that a flush can wait without the lock */
    uint64_t last_seq;
    int failure;
    struct error cause;
};

/* Takes the lock, and moves what has been given meanwhile to the end of the queue. */
static void lock_queue(struct store *store)
{
    pthread_mutex_lock(&store->lock);
    for (struct transaction *transaction; (transaction = handoff_pop(&store->incoming));) {
        *store->end = transaction;
        store->end = &transaction->next;
        if (!store->first_unannounced)
            store->first_unannounced = transaction;
        store->n_queued++;
    }
}

static void write_counters(struct store *store, uint64_t n_reserved)
{
    database_run(store->database,
                 "REPLACE INTO meta (key, value) VALUES ('next_call', ?), ('next_recording', ?)",
                 VALUES(WHOLE(store->next_call + n_reserved),
                        WHOLE(store->next_recording + n_reserved / CALLS_PER_RESERVED_RECORDING)));
}

static uint64_t read_counter(struct database *database, const char *key)
{
    return (uint64_t)fmax(
        1, database_number(database, "SELECT value FROM meta WHERE key = ?", VALUES(TEXT(key))));
}

static bool load(struct store *store, struct error *error)
{
    struct database *database = store->database;
    store->next_call = read_counter(database, "next_call");
    store->next_recording = read_counter(database, "next_recording");
    store->last_seq = stored_last_seq(database);
    database_run(database,
                 "INSERT OR IGNORE INTO meta (key, value) "
                 "VALUES ('store', coalesce(?, lower(hex(randomblob(4)))))",
                 VALUES(TEXT(store->options.id)));
    store->id = database_text(database, "SELECT value FROM meta WHERE key = 'store'", NO_VALUES);
    write_counters(store, RESERVED_CALLS);
    store->free_mb = folder_free_mb(store->folder);
    return !database_check(database, error);
}

int store_lock_folder(const char *folder, struct error *error)
{
    char *path = memory_format("%s/lock", folder);
    int fd = file_lock(path);
    if (fd < 0 && errno == EWOULDBLOCK)
        error_write(error, "another squeakd is using %s", folder);
    else if (fd < 0)
        error_write(error, "cannot write in %s: %s", folder, strerror(errno));
    free(path);
    return fd;
}

/* The transactions of one commit. They stay in the queue while they are written, so that they can
 * be announced if that is slow. */
struct commit {
    struct transaction *transactions[MAX_COMMIT_TRANSACTIONS];
    struct message *events[MAX_COMMIT_TRANSACTIONS]; /* with their seq */
    size_t n;
    uint64_t last_seq;
};

static int write_commit(struct store *store, struct commit *commit, struct error *error)
{
    database_run(store->database, "BEGIN IMMEDIATE", NO_VALUES);
    for (size_t i = 0; i < commit->n; i++) {
        const struct transaction *transaction = commit->transactions[i];
        if (transaction->event) {
            commit->events[i] = saved_event_message(transaction->event, ++commit->last_seq);
            events_insert(store->database, commit->events[i]);
        }
        transaction_write(transaction, store->database, commit->last_seq);
    }
    write_counters(store, RESERVED_CALLS);
    database_run(store->database, "COMMIT", NO_VALUES);
    return database_check(store->database, error);
}

/* Under the lock, so that an event is never announced as unsaved after it went out saved. */
static void publish_commit(struct store *store, const struct commit *commit)
{
    store->last_seq = commit->last_seq;
    for (size_t i = 0; i < commit->n; i++) {
        const struct transaction *transaction = commit->transactions[i];
        assert(store->oldest == transaction);
        store->oldest = transaction->next;
        store->waiting_bytes -= transaction->bytes;
        if (store->first_unannounced == transaction)
            store->first_unannounced = transaction->next;
        if (commit->events[i])
            event_sink_publish(store->options.sink, message_retain(commit->events[i]));
    }
    if (!store->oldest)
        store->end = &store->oldest;
    store->n_saved += commit->n;
}

static void gather_commit(struct store *store, size_t min_transactions, struct commit *commit)
{
    lock_queue(store);
    commit->n = 0;
    commit->last_seq = store->last_seq;
    bool has_enough = store->n_queued - store->n_saved >= min_transactions;
    for (struct transaction *transaction = has_enough ? store->oldest : NULL;
         transaction && commit->n < MAX_COMMIT_TRANSACTIONS; transaction = transaction->next) {
        commit->events[commit->n] = NULL;
        commit->transactions[commit->n++] = transaction;
    }
    pthread_mutex_unlock(&store->lock);
}

/* Commits the oldest transactions, if at least so many wait. Returns whether it saved any. */
static bool commit_oldest(struct store *store, size_t min_transactions)
{
    struct commit commit;
    gather_commit(store, min_transactions, &commit);
    if (!commit.n)
        return false;

    struct error cause = {0};
    int failure = write_commit(store, &commit, &cause);
    pthread_mutex_lock(&store->lock);
    bool has_changed = failure != store->failure;
    store->failure = failure;
    store->cause = cause;
    if (!failure)
        publish_commit(store, &commit);
    pthread_mutex_unlock(&store->lock);

    if (has_changed)
        log_warning("%s", failure ? cause.message : "the store is being written again");
    for (size_t i = 0; i < commit.n; i++) {
        message_release(commit.events[i]);
        if (!failure)
            transaction_destroy(commit.transactions[i]);
    }
    store->free_mb = folder_free_mb(store->folder);
    store->retry_at_s = failure ? clock_steady_s(store->options.clock) + retry_s : -INFINITY;
    return !failure;
}

static double write_round(void *user)
{
    struct store *store = user;
    if (clock_steady_s(store->options.clock) >= store->retry_at_s &&
        commit_oldest(store, store->options.min_commit_transactions))
        return 0;
    return isfinite(store->retry_at_s) ? retry_s : INFINITY;
}

/* On the calling thread, while the store's own is not running. */
static bool write_all(struct store *store, struct error *error)
{
    while (commit_oldest(store, 1))
        continue;
    return !store->oldest ||
           error_set(error, "cannot save %zu records, such as calls and marks: %.700s",
                     (size_t)(store->n_queued - store->n_saved), store->cause.message);
}

static void destroy(struct store *store)
{
    for (struct transaction *transaction = store->oldest, *next; transaction; transaction = next) {
        next = transaction->next;
        transaction_destroy(transaction);
    }
    database_close(store->database);
    if (store->lock_fd >= 0)
        close(store->lock_fd);
    pthread_mutex_destroy(&store->lock);
    free(store->folder);
    free(store->id);
    free(store);
}

struct store *store_open(const char *folder, struct store_options options, struct error *error)
{
    struct store *store = NEW(struct store);
    store->folder = memory_text(folder);
    store->options = options;
    store->end = &store->oldest;
    store->retry_at_s = -INFINITY;
    pthread_mutex_init(&store->lock, NULL);
    store->lock_fd = folder_make(folder, error) ? store_lock_folder(folder, error) : -1;
    store->database = store->lock_fd < 0 ? NULL : database_open_to_write(folder, error);
    if (!store->database || !load(store, error)) {
        destroy(store);
        return NULL;
    }
    store->worker = worker_start((struct worker_job){.name = "store",
                                                     .threading = options.threading,
                                                     .max_round_s = max_commit_s,
                                                     .round = write_round,
                                                     .user = store});
    return store;
}

bool store_close(struct store *store, struct error *error)
{
    if (!store)
        return true;
    worker_stop(store->worker);
    bool saved = write_all(store, error);
    write_counters(store, 0);
    /* A store that nothing is writing can then be read on a read-only disk too. With a reader
     * attached this fails, which does no harm. */
    database_run(store->database, "PRAGMA busy_timeout = 0", NO_VALUES);
    database_run(store->database, "PRAGMA journal_mode = DELETE", NO_VALUES);
    destroy(store);
    return saved;
}

const char *store_id(const struct store *store)
{
    return store->id;
}

const char *store_folder(const struct store *store)
{
    return store->folder;
}

const struct clock *store_clock(const struct store *store)
{
    return store->options.clock;
}

uint64_t store_new_call(struct store *store)
{
    return store->next_call++;
}

uint64_t store_last_call(const struct store *store)
{
    return store->next_call - 1;
}

uint64_t store_new_recording(struct store *store)
{
    return store->next_recording++;
}

void store_save(struct store *store, struct transaction *transaction)
{
    transaction->queued_s = clock_steady_s(store->options.clock);
    store->waiting_bytes += transaction->bytes;
    handoff_push(&store->incoming, transaction);
    worker_wake(store->worker);
}

bool store_has_room(const struct store *store)
{
    return store->waiting_bytes < MAX_WAITING_BYTES;
}

static void announce_unsaved(const struct store *store, const struct transaction *transaction)
{
    if (transaction->event)
        event_sink_publish(store->options.sink, saved_event_message(transaction->event, 0));
}

bool store_offer(struct store *store, struct transaction *transaction)
{
    if (store_has_room(store)) {
        store_save(store, transaction);
        return true;
    }
    announce_unsaved(store, transaction);
    transaction_destroy(transaction);
    return false;
}

bool store_flush(struct store *store, struct error *error)
{
    if (store->options.threading == CALLERS_THREAD)
        return write_all(store, error);
    worker_allow_wait(max_flush_s);
    double until_s = clock_steady_s(system_clock) + max_flush_s;
    lock_queue(store);
    uint64_t n_wanted = store->n_queued;
    pthread_mutex_unlock(&store->lock);
    while (store->n_saved < n_wanted && clock_steady_s(system_clock) < until_s)
        thread_sleep(flush_check_s);
    return store->n_saved >= n_wanted ||
           error_set(error, "the disk has not answered; this is saved as soon as it does");
}

struct database *store_read(struct store *store, struct error *error)
{
    if (store_status(store).health == HEALTH_OK)
        store_flush(store, error);
    return database_open_to_read(store->folder, error);
}

void store_announce_overdue(struct store *store)
{
    double overdue_s = clock_steady_s(store->options.clock) - store->options.save_wait_s;
    lock_queue(store);
    struct transaction *transaction = store->first_unannounced;
    for (; transaction && (store->failure || transaction->queued_s < overdue_s);
         transaction = transaction->next)
        announce_unsaved(store, transaction);
    store->first_unannounced = transaction;
    pthread_mutex_unlock(&store->lock);
}

struct store_status store_status(struct store *store)
{
    lock_queue(store);
    struct store_status status = {.health = HEALTH_OK,
                                  .cause = store->cause,
                                  .last_seq = store->last_seq,
                                  .n_unsaved = (size_t)(store->n_queued - store->n_saved),
                                  .free_mb = store->free_mb};
    if (store->failure)
        status.health = store->failure == SQLITE_FULL   ? HEALTH_DISK_FULL
                        : store->failure == SQLITE_BUSY ? HEALTH_DISK_SLOW
                                                        : HEALTH_DISK_ERROR;
    else if (store->oldest &&
             clock_steady_s(store->options.clock) - store->oldest->queued_s > slow_disk_s)
        status.health = HEALTH_DISK_SLOW;
    pthread_mutex_unlock(&store->lock);
    return status;
}
