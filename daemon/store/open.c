#include "daemon/store/open.h"

#include "daemon/store/migrations.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_CHECKED_PAGES = 16384, /* 128 MB */
};

static struct database *connect_in(const char *folder, enum database_access access)
{
    char *path = memory_format("%s/" STORE_FILE, folder);
    struct database *database = database_connect(path, access);
    free(path);
    return database;
}

/* Closing would otherwise fold the write-ahead log into a file that was refused. Returns NULL. */
static struct database *close_untouched(struct database *database)
{
    sqlite3_db_config(database_connection(database), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    database_close(database);
    return NULL;
}

/* A large store would take too long at every start. Its damage shows when that part is used. */
static void look_for_damage(struct database *database)
{
    if (database_number(database, "PRAGMA page_count", NO_VALUES) > MAX_CHECKED_PAGES)
        return;
    char *finding = database_text(database, "PRAGMA quick_check(1)", NO_VALUES);
    if (finding && strcmp(finding, "ok") != 0)
        database_report_damage(database, "a page");
    free(finding);
}

/* Like schema_read_version, with advice for a damaged file. */
static bool identify(struct database *database, int *version, struct error *error)
{
    database_run(database, "SELECT count(*) FROM sqlite_schema", NO_VALUES);
    int failure = database_check(database, error);
    if (failure == SQLITE_CORRUPT || failure == SQLITE_NOTADB)
        return error_prefix(error, "the store is damaged, and was left as it is; "
                                   "restore a backup or move it away");
    return !failure && schema_read_version(database, version, error);
}

struct database *database_open_to_write(const char *folder, struct error *error)
{
    struct database *database = connect_in(folder, DATABASE_WRITE);
    int version;
    look_for_damage(database);
    if (!identify(database, &version, error))
        return close_untouched(database);
    /* FULL, so that a commit survives a power cut. The page size counts only for a new file. */
    database_script(database, "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL;"
                              "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 33554432");
    schema_migrate(database, version);
    bool is_upgrade = version && version < schema_newest_version();
    if (database_check(database, error)) {
        if (is_upgrade)
            error_prepend(error, "cannot upgrade the store, which has lost nothing "
                                 "(if it is a read-only archive, work on a copy)");
        return close_untouched(database);
    }
    if (is_upgrade)
        log_info("upgraded the store in %s from version %d to %d", folder, version,
                 schema_newest_version());
    return database;
}

static struct database *connect_to_read(const char *folder)
{
    struct database *database = connect_in(folder, DATABASE_READ);
    database_run(database, "SELECT count(*) FROM sqlite_schema", NO_VALUES);
    if (sqlite3_extended_errcode(database_connection(database)) != SQLITE_READONLY_DIRECTORY)
        return database;
    /* The file is in WAL mode, but has no log and SQLite may not make one. With no log there is no
     * writer, and all is in the file itself. */
    database_close(database);
    return connect_in(folder, DATABASE_READ_IMMUTABLE);
}

static struct database *open_as_it_is(const char *folder, int *version, struct error *error)
{
    struct database *database = connect_to_read(folder);
    bool is_valid = identify(database, version, error);
    if (is_valid && *version)
        return database;
    if (!is_valid && !file_exists(database_path(database)) && errno == EACCES)
        error_write(error, "no permission to read %s; join the daemon's group", folder);
    else if (is_valid || !file_exists(database_path(database)))
        error_write(error, "%s holds no store: give a state folder, or the output of analyze",
                    folder);
    return close_untouched(database);
}

struct database *database_open_to_read(const char *folder, struct error *error)
{
    int version;
    struct database *stored = open_as_it_is(folder, &version, error);
    if (!stored || version == schema_newest_version())
        return stored;
    struct database *copy = database_copy_to_temporary(stored);
    database_close(stored);
    /* Its writer may have upgraded it meanwhile. */
    bool is_copied = schema_read_version(copy, &version, error);
    if (is_copied)
        schema_migrate(copy, version);
    if (is_copied && !database_check(copy, error))
        return copy;
    error_prepend(error, "cannot read this older store from a temporary copy; if space is short, "
                         "set SQLITE_TMPDIR to a folder with room for it");
    return close_untouched(copy);
}

bool store_is_in(const char *folder, struct error *error)
{
    struct database *database = open_as_it_is(folder, &(int){0}, error);
    bool is_found = database;
    database_close(database);
    return is_found;
}
