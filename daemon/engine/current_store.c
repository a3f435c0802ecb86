#include "daemon/engine/current_store.h"

#include "daemon/engine/engine.h"
#include "daemon/store/open.h"
#include "daemon/store/progress.h"
#include "daemon/system/files.h"
#include "daemon/system/temporary_folder.h"

#include <stdlib.h>

bool store_is_behind(const char *folder)
{
    if (store_is_outdated(folder))
        return true;
    struct database *database = database_open_to_read(folder, &(struct error){""});
    bool is_behind = database && relabelling_is_due(database);
    database_close(database);
    return is_behind;
}

bool store_copy_current(const char *folder, const char *to_folder, const struct config *config,
                        struct error *error)
{
    struct database *database = database_open_to_read(folder, error);
    char *path = memory_format("%s/" STORE_FILE, to_folder);
    bool is_copied = database && !database_copy_to(database, path, error);
    free(path);
    database_close(database);
    struct engine_options options = {
        .folder = to_folder, .mode = ENGINE_BATCH_QUIET, .clock = system_clock};
    struct engine *engine = is_copied ? engine_open(config, options, error) : NULL;
    bool is_current =
        engine && relabeller_catch_up(engine->relabeller, 0, &(struct progress){0}, error);
    return engine_close(engine, is_current ? error : &(struct error){""}) && is_current;
}

static bool merge_from(struct database *database, const char *folder, struct merged_part *part,
                       struct error *error)
{
    struct database *other = database_open_to_read(folder, error);
    bool is_merged = other && stored_check_finished(other, part->folder, error) &&
                     !database_check(other, error) && merging_add(database, other, part, error);
    database_close(other);
    return is_merged;
}

bool store_merge_current(struct database *database, struct merged_part *part,
                         const struct config *config, struct error *error)
{
    if (!store_is_behind(part->folder))
        return merge_from(database, part->folder, part, error);
    struct temporary_folder scratch;
    if (!temporary_folder_make(&scratch, error))
        return false;
    bool is_merged = store_copy_current(part->folder, scratch.path, config, error) &&
                     merge_from(database, scratch.path, part, error);
    temporary_folder_remove(&scratch);
    return is_merged;
}

/* The copy is deleted as soon as it is open, and lasts until it is closed. */
struct database *store_open_current(const char *folder, const struct config *config,
                                    struct error *error)
{
    if (!store_is_behind(folder))
        return database_open_to_read(folder, error);
    struct temporary_folder scratch;
    if (!temporary_folder_make(&scratch, error))
        return NULL;
    struct database *database = store_copy_current(folder, scratch.path, config, error)
                                    ? database_open_to_read(scratch.path, error)
                                    : NULL;
    temporary_folder_remove(&scratch);
    return database;
}
