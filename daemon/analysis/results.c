#include "daemon/analysis/results.h"

#include "daemon/analysis/calls_file.h"
#include "daemon/store/progress.h"
#include "daemon/store/recordings.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* All that analyze makes, and nothing else. They leave in this order and arrive in the other, so
 * that there is no table without all the rest. */
static const char *const parts[] = {
    CALLS_FILE,        OUTDATED_CALLS_FILE,   STORE_FILE, STORE_FILE "-wal",
    STORE_FILE "-shm", STORE_FILE "-journal", "clips"};
static const char working_name[] = "new-result";
/* A table that is newer than its store by more than this was saved by another program. */
static const double max_table_delay_s = 2;

struct earlier {
    bool exists, has_store, was_finished, has_users_work, has_users_table;
};

/* NaN if there is no such file. */
static double modified_s(const char *folder, const char *name)
{
    char *path = memory_format("%s/%s", folder, name);
    struct stat status;
    double time_s = stat(path, &status) == 0 ? (double)status.st_mtime : NAN;
    free(path);
    return time_s;
}

static bool inspect(const char *folder, struct earlier *earlier, struct error *error)
{
    bool has_table = folder_has(folder, CALLS_FILE);
    if (store_is_blank(folder)) {
        *earlier = (struct earlier){
            .exists = has_table, .was_finished = true, .has_users_work = has_table};
        return true;
    }
    struct database *database = database_open_to_read(folder, error);
    if (!database)
        return false;
    bool is_live = stored_is_live(database);
    double table_delay_s = modified_s(folder, CALLS_FILE) - modified_s(folder, STORE_FILE);
    *earlier = (struct earlier){.exists = true,
                                .has_store = true,
                                .was_finished = stored_was_finished(database),
                                .has_users_table = table_delay_s > max_table_delay_s,
                                .has_users_work = stored_has_users_work(database) ||
                                                  table_delay_s > max_table_delay_s};
    return database_finish(database, error) &&
           (!is_live ||
            error_set(error, "%s holds a daemon's store, which is never replaced", folder));
}

static void remove_parts(const char *folder)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        folder_remove_entry(folder, parts[i]);
}

/* The caller frees it. */
static char *free_backup_path(const char *parent)
{
    char *backup = memory_format("%s/backup-1", parent);
    for (int number = 2; file_exists(backup); number++) {
        free(backup);
        backup = memory_format("%s/backup-%d", parent, number);
    }
    return backup;
}

/* Returns its path; or NULL. */
static char *move_to_backup(const char *from, const char *parent, struct error *error)
{
    char *backup = free_backup_path(parent);
    bool is_moved = folder_make(backup, error);
    for (size_t i = 0; is_moved && i < COUNT_OF(parts); i++)
        is_moved = folder_move(from, parts[i], backup, parts[i], error);
    if (is_moved)
        return backup;
    free(backup);
    return NULL;
}

static bool move_in(const struct results *results, struct error *error)
{
    bool is_moved = true;
    for (size_t i = COUNT_OF(parts); is_moved && i--;)
        is_moved = folder_move(results->working_folder, parts[i], results->folder, parts[i], error);
    return is_moved;
}

/* Takes the result out of `from`, and with `is_replaced` puts the new one there. Nothing is deleted
 * before all has been moved, so that a kill at any moment loses neither. */
static bool retire(const struct results *results, const char *from, bool is_replaced,
                   struct error *error)
{
    struct earlier earlier;
    char *backup =
        inspect(from, &earlier, error) ? move_to_backup(from, results->folder, error) : NULL;
    bool is_done = backup && (!is_replaced || move_in(results, error));
    if (is_done && earlier.has_users_work)
        log_info("the earlier result has changes of yours, and is kept in %s", backup);
    else if (is_done)
        folder_remove(backup);
    free(backup);
    return is_done;
}

static void remove_working_folder(const char *path)
{
    folder_remove_entry(path, "lock");
    folder_remove_entry(path, "dashboard.token");
    rmdir(path); /* fails if it holds anything else */
}

/* What an earlier run has left of a new result. */
static bool clear_leftover(const struct results *results, const char *path, struct error *error)
{
    if (!folder_has(path, STORE_FILE))
        return true;
    int lock_fd = store_lock_folder(path, error);
    bool is_clear = lock_fd >= 0 && retire(results, path, false, error);
    if (is_clear)
        remove_working_folder(path);
    if (lock_fd >= 0)
        close(lock_fd);
    return is_clear;
}

bool results_open(struct results *results, const char *folder, enum earlier_result fate,
                  struct error *error)
{
    *results =
        (struct results){.folder = folder, .working_folder = memory_text(folder), .lock_fd = -1};
    struct earlier earlier;
    if (!inspect(folder, &earlier, error))
        return false;
    if (!earlier.exists)
        return true;
    results->was_finished = earlier.was_finished;
    results->has_users_table = earlier.has_users_table;
    results->is_added_to = fate == EARLIER_ADDED_TO;
    if (results->is_added_to)
        return earlier.has_store ||
               error_set(error, "%s has a table, but no store to add to", folder);
    if (fate == EARLIER_REFUSED && earlier.was_finished)
        return error_set(
            error,
            "%s holds an earlier result; choose another folder, or give --add to add to it, "
            "or --force to replace it",
            folder);
    free(results->working_folder);
    results->working_folder = memory_format("%s/%s", folder, working_name);
    results->lock_fd = store_lock_folder(folder, error);
    results->replaces_unfinished = !earlier.was_finished;
    return results->lock_fd >= 0 && clear_leftover(results, results->working_folder, error);
}

void results_close(struct results *results)
{
    if (results->working_folder && results->lock_fd >= 0)
        close(results->lock_fd);
    free(results->working_folder);
}

bool results_withdraw_table(const struct results *results, struct error *error)
{
    const char *folder = results->folder;
    if (!results->has_users_table)
        return folder_move(folder, CALLS_FILE, folder, OUTDATED_CALLS_FILE, error);
    char *backup = free_backup_path(folder);
    bool is_moved =
        folder_make(backup, error) && folder_move(folder, CALLS_FILE, backup, CALLS_FILE, error);
    if (is_moved)
        log_info(CALLS_FILE " may have changes of yours, and is kept in %s", backup);
    free(backup);
    return is_moved;
}

bool results_finish(const struct results *results, bool has_every_file, struct error *error)
{
    if (results->is_added_to)
        folder_remove_entry(results->folder, OUTDATED_CALLS_FILE);
    if (results->lock_fd < 0)
        return true;
    if (!has_every_file && !results->replaces_unfinished)
        return error_set(error,
                         "not every file could be read in full, so the earlier result stays "
                         "as it is, and the new one is in %s. Mend or leave out those files, or "
                         "choose another folder",
                         results->working_folder);
    if (!retire(results, results->folder, true, error))
        return false;
    remove_working_folder(results->working_folder);
    return true;
}

void results_discard(const struct results *results)
{
    remove_parts(results->working_folder);
    if (results->lock_fd >= 0)
        remove_working_folder(results->working_folder);
}
