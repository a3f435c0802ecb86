#include "daemon/store/store.h"

#include "daemon/store/open.h"
#include "daemon/system/clock.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"
#include "daemon/system/worker.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_BATCH_TRANSACTIONS = 500,
    MAX_WAITING_BYTES = 128 << 20,
    /* Ids are given out before anything about them is saved, so each commit reserves this many. */
    RESERVED_IDS = 100000,
    MAX_POSITIONS_PER_S = 100000,
};
static const double retry_s = 0.5;
static const double flush_wait_s = 5;
static const double slow_alarm_s = 2;

struct store {
    char *folder, *id;
    int lock_fd;
    struct event_sink sink;
    double save_wait_s;
    struct worker *worker;
    _Atomic uint64_t next_call, next_recording;
    _Atomic double free_mb;

    /* The writer's own. */
    struct database *database;
    double retry_at_s;

    pthread_mutex_t lock;
    struct transaction *oldest, **end;
    struct transaction *first_unannounced;
    uint64_t n_given, n_saved;
    size_t waiting_bytes;
    uint64_t last_seq;
    int failure;
    struct error cause;
};

static void write_counters(struct store *store, uint64_t n_reserved)
{
    database_run(store->database,
                 "INSERT INTO meta VALUES ('next_call', ?), ('next_recording', ?) "
                 "ON CONFLICT DO UPDATE SET value = excluded.value",
                 VALUES(WHOLE(store->next_call + n_reserved),
                        WHOLE(store->next_recording + n_reserved / 100)));
}

static uint64_t read_counter(struct database *database, const char *key)
{
    return (uint64_t)fmax(
        1, database_number(database, "SELECT value FROM meta WHERE key = ?", VALUES(TEXT(key))));
}

static bool load(struct store *store, const char *id, struct error *error)
{
    struct database *database = store->database;
    store->next_call = read_counter(database, "next_call");
    store->next_recording = read_counter(database, "next_recording");
    store->last_seq =
        (uint64_t)fmax(0, database_number(database, "SELECT max(seq) FROM events", NO_VALUES));
    database_run(
        database,
        "INSERT OR IGNORE INTO meta VALUES ('store', coalesce(?, lower(hex(randomblob(4)))))",
        VALUES(TEXT(id)));
    store->id = database_text(database, "SELECT value FROM meta WHERE key = 'store'", NO_VALUES);
    write_counters(store, RESERVED_IDS);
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

struct store *store_open(const char *folder, const char *id, struct event_sink sink,
                         struct error *error)
{
    struct store *store = NEW(struct store);
    store->folder = memory_text(folder);
    store->lock_fd = folder_make(folder, error) ? store_lock_folder(folder, error) : -1;
    store->sink = sink;
    store->end = &store->oldest;
    pthread_mutex_init(&store->lock, NULL);
    if (store->lock_fd >= 0)
        store->database = database_open_to_write(folder, error);
    if (store->database && load(store, id, error))
        return store;
    destroy(store);
    return NULL;
}

/* A batch stays in the queue while it is written, so that it can be announced if that is slow. */
struct batch {
    struct transaction *transactions[MAX_BATCH_TRANSACTIONS];
    struct message *events[MAX_BATCH_TRANSACTIONS]; /* with their seq */
    size_t n;
    uint64_t last_seq;
};

static int write_batch(struct store *store, struct batch *batch, struct error *error)
{
    database_run(store->database, "BEGIN IMMEDIATE", NO_VALUES);
    for (size_t i = 0; i < batch->n; i++) {
        const struct transaction *transaction = batch->transactions[i];
        if (transaction->event) {
            struct message *event = batch->events[i] =
                message_stamped(transaction->event, ++batch->last_seq);
            database_run(store->database, "INSERT INTO events VALUES (?, ?, ?, ?)",
                         VALUES(WHOLE(event->seq), TEXT(topic_names[event->topic]),
                                TEXT(event->cage), TEXT(event->text)));
        }
        transaction_write(transaction, store->database, batch->last_seq);
    }
    write_counters(store, RESERVED_IDS);
    database_run(store->database, "COMMIT", NO_VALUES);
    return database_check(store->database, error);
}

/* Under the lock, so that an event is never announced as unsaved after it went out saved. */
static void publish_batch(struct store *store, struct batch *batch)
{
    store->last_seq = batch->last_seq;
    store->n_saved += batch->n;
    for (size_t i = 0; i < batch->n; i++) {
        struct transaction *transaction = batch->transactions[i];
        store->oldest = transaction->next;
        store->waiting_bytes -= transaction->bytes;
        if (store->first_unannounced == transaction)
            store->first_unannounced = transaction->next;
        if (batch->events[i])
            event_sink_publish(store->sink, message_retain(batch->events[i]));
    }
    if (!store->oldest)
        store->end = &store->oldest;
}

/* Returns whether it saved anything. */
static bool commit(struct store *store)
{
    struct batch batch = {0};
    pthread_mutex_lock(&store->lock);
    for (struct transaction *transaction = store->oldest;
         transaction && batch.n < MAX_BATCH_TRANSACTIONS; transaction = transaction->next)
        batch.transactions[batch.n++] = transaction;
    batch.last_seq = store->last_seq;
    int earlier_failure = store->failure;
    pthread_mutex_unlock(&store->lock);
    if (!batch.n)
        return false;

    struct error cause = {0};
    int failure = write_batch(store, &batch, &cause);
    pthread_mutex_lock(&store->lock);
    store->failure = failure;
    store->cause = cause;
    if (!failure)
        publish_batch(store, &batch);
    pthread_mutex_unlock(&store->lock);

    if (store->save_wait_s > 0 && failure != earlier_failure)
        log_warning("%s", failure ? cause.message : "the store is being written again");
    for (size_t i = 0; i < batch.n; i++) {
        message_release(batch.events[i]);
        if (!failure)
            transaction_destroy(batch.transactions[i]);
    }
    store->free_mb = folder_free_mb(store->folder);
    store->retry_at_s = failure ? clock_steady_s(system_clock) + retry_s : 0;
    return !failure;
}

static double write_round(void *user)
{
    struct store *store = user;
    if (clock_steady_s(system_clock) >= store->retry_at_s && commit(store))
        return 0;
    return store->retry_at_s > 0 ? retry_s : INFINITY;
}

void store_go_live(struct store *store, double save_wait_s)
{
    store->save_wait_s = save_wait_s;
    /* Positions follow the clock, so that a store restored from a backup gives none out again. */
    struct transaction *transaction = transaction_create(NULL);
    transaction_add(transaction,
                    "UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = 'outbox'",
                    VALUES(WHOLE(clock_wall_s(system_clock) * MAX_POSITIONS_PER_S)));
    store_save(store, transaction);
    /* A restart would lose what is waiting, so a slow disk gets much patience. */
    store->worker = worker_start((struct worker_job){.name = "store",
                                                     .niceness = 0,
                                                     .max_round_s = 600,
                                                     .round = write_round,
                                                     .finish = NULL,
                                                     .user = store});
}

static bool write_all(struct store *store, struct error *error)
{
    while (commit(store))
        continue;
    return !store->oldest || error_set(error, "cannot save: %.700s", store->cause.message);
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
    transaction->queued_s = clock_steady_s(system_clock);
    pthread_mutex_lock(&store->lock);
    *store->end = transaction;
    store->end = &transaction->next;
    if (!store->first_unannounced)
        store->first_unannounced = transaction;
    store->waiting_bytes += transaction->bytes;
    bool fills_batch = ++store->n_given - store->n_saved == MAX_BATCH_TRANSACTIONS;
    pthread_mutex_unlock(&store->lock);
    if (store->worker)
        worker_wake(store->worker);
    else if (fills_batch)
        commit(store);
}

bool store_has_room(struct store *store)
{
    pthread_mutex_lock(&store->lock);
    bool has_room = store->waiting_bytes < MAX_WAITING_BYTES;
    pthread_mutex_unlock(&store->lock);
    return has_room;
}

bool store_offer(struct store *store, struct transaction *transaction)
{
    if (store_has_room(store)) {
        store_save(store, transaction);
        return true;
    }
    if (transaction->event)
        event_sink_publish(store->sink, message_stamped(transaction->event, 0));
    transaction_destroy(transaction);
    return false;
}

bool store_flush(struct store *store, struct error *error)
{
    if (!store->worker)
        return write_all(store, error);
    pthread_mutex_lock(&store->lock);
    uint64_t n_given = store->n_given;
    for (double until_s = clock_steady_s(system_clock) + flush_wait_s;
         store->n_saved < n_given && clock_steady_s(system_clock) < until_s;) {
        pthread_mutex_unlock(&store->lock);
        thread_sleep(0.002);
        pthread_mutex_lock(&store->lock);
    }
    bool saved = store->n_saved >= n_given;
    pthread_mutex_unlock(&store->lock);
    return saved || error_set(error, "the disk has not answered; this is saved as soon as it does");
}

void store_announce_overdue(struct store *store)
{
    double overdue_s = clock_steady_s(system_clock) - store->save_wait_s;
    pthread_mutex_lock(&store->lock);
    struct transaction *transaction = store->first_unannounced;
    for (; transaction && (store->failure || transaction->queued_s < overdue_s);
         transaction = transaction->next)
        if (transaction->event)
            event_sink_publish(store->sink, message_stamped(transaction->event, 0));
    store->first_unannounced = transaction;
    pthread_mutex_unlock(&store->lock);
}

struct store_status store_status(struct store *store)
{
    pthread_mutex_lock(&store->lock);
    struct store_status status = {.health = HEALTH_OK,
                                  .cause = store->cause,
                                  .last_seq = store->last_seq,
                                  .n_unsaved = (size_t)(store->n_given - store->n_saved),
                                  .free_mb = store->free_mb};
    if (store->failure)
        status.health = store->failure == SQLITE_FULL   ? HEALTH_DISK_FULL
                        : store->failure == SQLITE_BUSY ? HEALTH_DISK_SLOW
                                                        : HEALTH_DISK_ERROR;
    else if (store->oldest && clock_steady_s(system_clock) - store->oldest->queued_s > slow_alarm_s)
        status.health = HEALTH_DISK_SLOW;
    pthread_mutex_unlock(&store->lock);
    return status;
}

bool store_is_hung(const struct store *store)
{
    return worker_is_hung(store->worker);
}
