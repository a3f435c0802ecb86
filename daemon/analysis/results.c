#include "daemon/analysis/results.h"

#include "daemon/store/calls_table.h"
#include "daemon/store/open.h"
#include "daemon/store/recordings.h"
#include "daemon/system/files.h"

#include <stdlib.h>
#include <unistd.h>

bool results_write_calls(struct store *store, size_t *n_calls, struct error *error)
{
    char *path = memory_format("%s/" CALLS_FILE, store_folder(store));
    struct output output;
    bool is_open = store_flush(store, error) && output_open(&output, path, error);
    free(path);
    if (!is_open)
        return false;
    struct database *database = store_read(store, error);
    if (database)
        *n_calls = calls_table_write(database, output.file);
    return output_close(&output, database && database_finish(database, error), error);
}

static bool is_made_by_analyze(const char *folder, struct error *error)
{
    struct database *database = database_open_to_read(folder, error);
    if (!database)
        return false;
    bool was_live = stored_is_live(database);
    return database_finish(database, error) &&
           (!was_live ||
            error_set(error, "%s holds a daemon's store, which is never replaced", folder));
}

bool results_remove(const char *folder, struct error *error)
{
    static const char *const names[] = {CALLS_FILE, "clips", STORE_FILE "-wal", STORE_FILE "-shm",
                                        STORE_FILE};
    bool has_store = folder_has(folder, STORE_FILE);
    int lock_fd =
        has_store && is_made_by_analyze(folder, error) ? store_lock_folder(folder, error) : -1;
    if (has_store && lock_fd < 0)
        return false;
    for (size_t i = 0; i < (has_store ? COUNT_OF(names) : 1); i++) {
        char *path = memory_format("%s/%s", folder, names[i]);
        folder_remove(path);
        free(path);
    }
    if (has_store)
        close(lock_fd);
    return true;
}
