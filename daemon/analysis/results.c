#include "daemon/analysis/results.h"

#include "daemon/audio/clips.h"
#include "daemon/engine/calls_file.h"
#include "daemon/store/progress.h"
#include "daemon/store/recordings.h"
#include "daemon/system/log.h"
#include "daemon/system/output_set.h"

#include <stdlib.h>
#include <unistd.h>

static const char *const store_parts[] = {STORE_FILE "-journal", STORE_FILE "-shm",
                                          STORE_FILE "-wal", STORE_FILE};
static const char *const table_parts[] = {OUTPUT_LIST_FILE, OUTDATED_CALLS_FILE, CALLS_FILE};
static const char working_name[] = "new-result";

struct earlier {
    bool exists, has_store, was_finished, is_unfinished, has_users_work;
};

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
    bool has_work = stored_was_finished(database) ? stored_has_users_work(database)
                                                  : stored_has_own_work(database);
    *earlier = (struct earlier){.exists = true,
                                .has_store = true,
                                .was_finished = stored_was_finished(database),
                                .is_unfinished = stored_is_unfinished(database),
                                .has_users_work = has_work || calls_file_is_users(folder)};
    return database_finish(database, error) &&
           (!is_live ||
            error_set(error, "%s holds a daemon's store, which is never replaced", folder));
}

static bool move_parts(const char *const *parts, size_t n_parts, const char *from, const char *to,
                       struct error *error)
{
    bool is_moved = true;
    for (size_t i = 0; is_moved && i < n_parts; i++)
        is_moved = folder_move(from, parts[i], to, parts[i], error);
    return is_moved;
}

/* A table leaves first and arrives last, so that there is none without all the rest. The store
 * leaves last and arrives first, so that the folder is without one only for a moment. */
static bool move_out(const char *folder, const char *backup, struct error *error)
{
    return move_parts(table_parts, COUNT_OF(table_parts), folder, backup, error) &&
           clips_move(folder, backup, error) &&
           move_parts(store_parts, COUNT_OF(store_parts), folder, backup, error);
}

static bool move_in(const struct results *results, struct error *error)
{
    const char *from = results->working_folder;
    return move_parts(store_parts, COUNT_OF(store_parts), from, results->folder, error) &&
           clips_move(from, results->folder, error) &&
           move_parts(table_parts, COUNT_OF(table_parts), from, results->folder, error);
}

/* Takes the result out of `from`, and with `is_replaced` puts the new one there. Nothing is deleted
 * before all has been moved, so that a kill at any moment loses neither. */
static bool retire(const struct results *results, const char *from, bool is_replaced,
                   struct error *error)
{
    struct earlier earlier;
    char *backup = folder_backup_path(results->folder);
    bool is_done = inspect(from, &earlier, error) && move_out(from, backup, error) &&
                   (!is_replaced || move_in(results, error));
    if (is_done && earlier.has_users_work)
        log_info("the earlier result has changes of yours, and is kept in %s", backup);
    else if (is_done)
        folder_remove(backup);
    free(backup);
    return is_done;
}

static void remove_working_folder(const char *path)
{
    char *lock_path = memory_format("%s/lock", path);
    if (!file_size(lock_path))
        unlink(lock_path);
    free(lock_path);
    rmdir(path); /* fails if it holds anything else */
}

/* Deals with what an earlier run has left of a new result. */
static bool clear_leftover(const struct results *results, struct error *error)
{
    const char *path = results->working_folder;
    if (!folder_has(path, STORE_FILE)) /* that run may have been killed while it moved in */
        return !folder_has(path, OUTPUT_LIST_FILE) || folder_has(results->folder, CALLS_FILE) ||
               move_in(results, error);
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
    results->is_unfinished = earlier.is_unfinished;
    results->is_added_to = fate == EARLIER_ADDED_TO;
    if (results->is_added_to)
        return earlier.has_store ||
               error_set(error, "%s has a table, but no store to add to", folder);
    if (fate == EARLIER_REFUSED && earlier.was_finished)
        return error_set(
            error,
            "%s holds an earlier result; choose another folder, or give --force to replace it, "
            "or analyze --add to add to it",
            folder);
    free(results->working_folder);
    results->working_folder = memory_format("%s/%s", folder, working_name);
    results->lock_fd = store_lock_folder(folder, error);
    return results->lock_fd >= 0 && clear_leftover(results, error);
}

void results_close(struct results *results)
{
    if (results->working_folder && results->lock_fd >= 0)
        close(results->lock_fd);
    free(results->working_folder);
}

bool results_finish(const struct results *results, bool has_every_file, struct error *error)
{
    if (results->lock_fd < 0)
        return true;
    if (!has_every_file && results->was_finished)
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
    /* No audio was read, so there are no clips. */
    for (size_t i = 0; i < COUNT_OF(table_parts); i++)
        folder_remove_entry(results->working_folder, table_parts[i]);
    for (size_t i = 0; i < COUNT_OF(store_parts); i++)
        folder_remove_entry(results->working_folder, store_parts[i]);
    if (results->lock_fd >= 0)
        remove_working_folder(results->working_folder);
}

bool results_take_next(const char *folder, struct error *error)
{
    /* The run has kept a backup there, of the copy that it began from. */
    folder_remove_entry(folder, NEXT_RESULT_FOLDER "/backup-1");
    struct results results;
    bool is_taken = results_open(&results, folder, EARLIER_REPLACED, error) &&
                    folder_move(folder, NEXT_RESULT_FOLDER, folder, working_name, error) &&
                    results_finish(&results, true, error);
    results_close(&results);
    return is_taken;
}
