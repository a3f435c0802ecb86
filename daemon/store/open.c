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

/* Like schema_read_version, with advice for a damaged file. Returns SQLite's code, or 0. */
static int identify(struct database *database, int *version, struct error *error)
{
    database_run(database, "SELECT count(*) FROM sqlite_schema", NO_VALUES);
    int failure = database_check(database, error);
    if (failure == SQLITE_CORRUPT || failure == SQLITE_NOTADB)
        error_prepend(error, "the store is damaged, and was left as it is; "
                             "restore a backup or move it away");
    return failure ? failure : schema_read_version(database, version, error) ? 0 : SQLITE_NOTADB;
}

static int make_writable(struct database *database, int version, struct error *error)
{
    /* A stopped store must be free of readers for this. New ones are kept out while it waits, the
     * daemon's own too, so it waits only briefly. The page size counts only for a new file. */
    database_script(database, "PRAGMA busy_timeout = 200; PRAGMA page_size = 8192;"
                              "PRAGMA journal_mode = WAL; PRAGMA busy_timeout = 2000");
    /* FULL, so that a commit survives a power cut. Reading makes the write-ahead log. */
    database_script(database, "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 33554432;"
                              "SELECT count(*) FROM sqlite_schema");
    schema_migrate(database, version);
    int failure = database_check(database, error);
    bool is_upgrade = version && version < schema_newest_version();
    if (failure && is_upgrade)
        error_prepend(error, "cannot upgrade the store, which has lost nothing");
    else if (is_upgrade)
        log_info("upgraded the store %s from version %d to %d", database_path(database), version,
                 schema_newest_version());
    return failure;
}

int database_open_to_write(const char *folder, bool looks_for_damage, struct database **opened,
                           struct error *error)
{
    struct database *database = connect_in(folder, DATABASE_WRITE);
    if (looks_for_damage)
        look_for_damage(database);
    int version = 0;
    int failure = identify(database, &version, error);
    failure = failure ? failure : make_writable(database, version, error);
    if (failure)
        database_close_untouched(database);
    *opened = failure ? NULL : database;
    return failure;
}

struct database *database_open_empty(void)
{
    struct database *database = database_connect(":memory:", DATABASE_WRITE);
    schema_migrate(database, 0);
    return database;
}

static struct database *connect_to_read(const char *folder)
{
    struct database *database = connect_in(folder, DATABASE_READ);
    database_run(database, "SELECT count(*) FROM sqlite_schema", NO_VALUES);
    int failure = sqlite3_errcode(database_connection(database));
    char *log_path = memory_format("%s-wal", database_path(database));
    bool lacks_log = !file_size(log_path);
    free(log_path);
    if (!lacks_log ||
        (failure != SQLITE_READONLY && failure != SQLITE_CANTOPEN && failure != SQLITE_IOERR &&
         failure != SQLITE_FULL) ||
        !file_exists(database_path(database)))
        return database;
    /* The file is in WAL mode, and SQLite cannot make a log here, as on a read-only or full disk.
     * With no log there is no writer, and all is in the file itself. */
    database_close(database);
    return connect_in(folder, DATABASE_READ_IMMUTABLE);
}

static struct database *open_as_it_is(const char *folder, int *version, struct error *error)
{
    struct database *database = connect_to_read(folder);
    bool is_valid = !identify(database, version, error);
    if (is_valid && *version)
        return database;
    if (!is_valid && !file_exists(database_path(database)) && errno == EACCES)
        error_write(error, "no permission to read %s; join the daemon's group", folder);
    else if (is_valid || !file_exists(database_path(database)))
        error_write(error, "%s holds no store: give a state folder, or the output of analyze",
                    folder);
    database_close_untouched(database);
    return NULL;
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
    database_close(copy);
    return NULL;
}

bool store_is_in(const char *folder, struct error *error)
{
    struct database *database = open_as_it_is(folder, &(int){0}, error);
    bool is_found = database;
    database_close(database);
    return is_found;
}

bool store_is_blank(const char *folder)
{
    struct database *database = connect_to_read(folder);
    int version = 0;
    bool is_blank = file_exists(database_path(database))
                        ? !identify(database, &version, &(struct error){0}) && !version
                        : errno == ENOENT;
    database_close_untouched(database);
    return is_blank;
}

bool store_is_outdated(const char *folder)
{
    int version = 0;
    database_close(open_as_it_is(folder, &version, &(struct error){0}));
    return version && version < schema_newest_version();
}
