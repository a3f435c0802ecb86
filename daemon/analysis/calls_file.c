#include "daemon/analysis/calls_file.h"

#include "daemon/store/calls_table.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"

#include <pthread.h>
#include <stdlib.h>

static const double max_wait_s = 0.5;
static const double retry_s = 10;

struct calls_file {
    struct store *store;
    struct worker *worker;
    atomic_bool is_outdated, is_slow;

    pthread_mutex_t lock;
    uint64_t n_begun, n_ended; /* changes */
};

static bool write_as(struct store *store, const char *name, size_t *n_calls, struct error *error)
{
    char *path = memory_format("%s/%s", store_folder(store), name);
    struct output output;
    bool is_open = output_open(&output, path, error);
    free(path);
    if (!is_open)
        return false;
    struct database *database = store_connect(store, error);
    if (database)
        *n_calls = calls_table_write(database, output.file);
    return output_close(&output, database && database_finish(database, error), error);
}

bool calls_file_write(struct store *store, size_t *n_calls, struct error *error)
{
    return store_flush(store, error) && write_as(store, CALLS_FILE, n_calls, error);
}

/* It gets its name back only if no change has begun meanwhile. */
static bool bring_up_to_date(struct calls_file *file, struct error *error)
{
    pthread_mutex_lock(&file->lock);
    uint64_t n_ended = file->n_ended;
    bool is_due = file->is_outdated && file->n_begun == n_ended;
    pthread_mutex_unlock(&file->lock);
    if (!is_due)
        return true;
    if (store_status(file->store).health != HEALTH_OK)
        return error_set(error, "the store cannot be written");
    double began_s = clock_steady_s(system_clock);
    if (!write_as(file->store, OUTDATED_CALLS_FILE, &(size_t){0}, error))
        return false;
    file->is_slow = clock_steady_s(system_clock) - began_s > max_wait_s;

    const char *folder = store_folder(file->store);
    pthread_mutex_lock(&file->lock);
    bool is_current = file->n_begun == n_ended;
    bool is_well =
        !is_current || folder_move(folder, OUTDATED_CALLS_FILE, folder, CALLS_FILE, error);
    file->is_outdated = !is_current || !is_well;
    pthread_mutex_unlock(&file->lock);
    return is_well;
}

static double write_round(void *user)
{
    struct error error;
    if (bring_up_to_date(user, &error))
        return INFINITY;
    log_warning("cannot bring " CALLS_FILE " up to date: %s", error.message);
    return retry_s;
}

struct calls_file *calls_file_open(struct store *store)
{
    bool is_outdated = folder_has(store_folder(store), OUTDATED_CALLS_FILE);
    if (store_is_read_only(store) || (!is_outdated && !folder_has(store_folder(store), CALLS_FILE)))
        return NULL;
    struct calls_file *file = NEW(struct calls_file);
    file->store = store;
    file->is_outdated = is_outdated;
    pthread_mutex_init(&file->lock, NULL);
    file->worker = worker_start((struct worker_job){.name = "table",
                                                    .niceness = 5,
                                                    .max_round_s = INFINITY,
                                                    .round = write_round,
                                                    .user = file});
    return file;
}

bool calls_file_close(struct calls_file *file, struct error *error)
{
    if (!file)
        return true;
    worker_stop(file->worker);
    bool is_current = bring_up_to_date(file, error) ||
                      error_prefix(error, "cannot bring " CALLS_FILE " up to date");
    pthread_mutex_destroy(&file->lock);
    free(file);
    return is_current;
}

bool calls_file_begin_change(struct calls_file *file, struct error *error)
{
    const char *folder = store_folder(file->store);
    pthread_mutex_lock(&file->lock);
    file->n_begun++;
    if (!file->is_outdated)
        file->is_outdated = folder_move(folder, CALLS_FILE, folder, OUTDATED_CALLS_FILE, error);
    bool has_begun = file->is_outdated;
    pthread_mutex_unlock(&file->lock);
    return has_begun;
}

void calls_file_end_change(struct calls_file *file)
{
    /* A job that was cancelled has left records on their way. */
    store_flush(file->store, &(struct error){0});
    pthread_mutex_lock(&file->lock);
    bool is_last = ++file->n_ended == file->n_begun;
    pthread_mutex_unlock(&file->lock);
    worker_wake(file->worker);
    double until_s = clock_steady_s(system_clock) + max_wait_s;
    while (is_last && file->is_outdated && !file->is_slow && clock_steady_s(system_clock) < until_s)
        thread_sleep(0.002);
}
