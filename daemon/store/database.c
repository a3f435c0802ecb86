#include "daemon/store/database.h"

#include "daemon/system/embedded.h"
#include "daemon/system/files.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SCHEMA_VERSION = 1,
    APPLICATION_ID = 0x73716b64, /* "sqkd" */
    BUSY_WAIT_MS = 2000,
    MAX_CHECKED_PAGES = 16384, /* 128 MB */
};

struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
};

struct database {
    sqlite3 *connection;
    char *path;
    struct prepared *prepared;
    size_t n_prepared, capacity;
    int failure;
    struct error error;
};

struct value value_of_text(const char *text)
{
    if (!text || !text[0])
        return (struct value){.type = VALUE_NULL};
    return (struct value){.type = VALUE_TEXT, .data = text, .bytes = strlen(text)};
}

static void note_result(struct database *database, int result)
{
    if (database->failure || result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
        return;
    database->failure = result;
    error_write(&database->error, "%s: %s", database->path, sqlite3_errmsg(database->connection));
}

void database_report_damage(struct database *database, const char *what)
{
    database->failure = SQLITE_CORRUPT;
    error_write(&database->error, "%s: %s is damaged", database->path, what);
}

static sqlite3_stmt *prepare(struct database *database, const char *sql)
{
    for (size_t i = 0; i < database->n_prepared; i++)
        if (database->prepared[i].sql == sql)
            return database->prepared[i].statement;
    sqlite3_stmt *statement = NULL;
    note_result(database, sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL));
    if (statement) {
        RESERVE(database->prepared, database->capacity, database->n_prepared + 1);
        database->prepared[database->n_prepared++] = (struct prepared){sql, statement};
    }
    return statement;
}

static int bind(sqlite3_stmt *statement, int place, const struct value *value)
{
    switch (value->type) {
    case VALUE_WHOLE:
    case VALUE_SEQ:
        return sqlite3_bind_int64(statement, place, value->whole);
    case VALUE_REAL:
        return sqlite3_bind_double(statement, place, value->real);
    case VALUE_TEXT:
        return sqlite3_bind_text(statement, place, value->data, (int)value->bytes,
                                 SQLITE_TRANSIENT);
    case VALUE_BLOB:
        return sqlite3_bind_blob(statement, place, value->data, (int)value->bytes,
                                 SQLITE_TRANSIENT);
    default:
        return sqlite3_bind_null(statement, place);
    }
}

sqlite3_stmt *database_query(struct database *database, const char *sql, struct values values)
{
    sqlite3_stmt *statement = database->failure ? NULL : prepare(database, sql);
    sqlite3_reset(statement);
    for (size_t i = 0; statement && i < values.n; i++)
        note_result(database, bind(statement, (int)i + 1, &values.items[i]));
    return statement;
}

bool database_row(struct database *database, sqlite3_stmt *rows)
{
    if (database->failure)
        return false;
    int result = sqlite3_step(rows);
    note_result(database, result);
    return result == SQLITE_ROW;
}

void database_run(struct database *database, const char *sql, struct values values)
{
    sqlite3_stmt *statement = database_query(database, sql, values);
    while (database_row(database, statement))
        continue;
}

double database_number(struct database *database, const char *sql, struct values values)
{
    sqlite3_stmt *rows = database_query(database, sql, values);
    double number = database_row(database, rows) ? row_number(rows, 0) : NAN;
    sqlite3_reset(rows);
    return number;
}

char *database_text(struct database *database, const char *sql, struct values values)
{
    sqlite3_stmt *rows = database_query(database, sql, values);
    char *text = database_row(database, rows) && row_text(rows, 0)[0]
                     ? memory_text(row_text(rows, 0))
                     : NULL;
    sqlite3_reset(rows);
    return text;
}

int database_check(struct database *database, struct error *error)
{
    for (size_t i = 0; i < database->n_prepared; i++)
        sqlite3_reset(database->prepared[i].statement);
    int failure = database->failure;
    if (failure) {
        *error = database->error;
        sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    }
    database->failure = 0;
    return failure;
}

const char *row_text(sqlite3_stmt *row, int column)
{
    const unsigned char *text = sqlite3_column_text(row, column);
    return text ? (const char *)text : "";
}

double row_number(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN
                                                           : sqlite3_column_double(row, column);
}

sqlite3 *database_connection(struct database *database)
{
    return database->connection;
}

void database_script(struct database *database, const char *script)
{
    if (!database->failure)
        note_result(database, sqlite3_exec(database->connection, script, NULL, NULL, NULL));
}

static void create_schema(struct database *database)
{
    char *script = memory_format("PRAGMA page_size = 8192; BEGIN; %s %s PRAGMA application_id = "
                                 "%d; PRAGMA user_version = %d; "
                                 "COMMIT",
                                 embedded_file("schema.sql")->text,
                                 embedded_file("outbox.sql")->text, APPLICATION_ID, SCHEMA_VERSION);
    database_script(database, script);
    free(script);
}

/* A large store would take too long at every start. Its damage shows when that part is used. */
static void look_for_damage(struct database *database)
{
    if (database_number(database, "PRAGMA page_count", NO_VALUES) > MAX_CHECKED_PAGES)
        return;
    char *verdict = database_text(database, "PRAGMA quick_check(1)", NO_VALUES);
    if (verdict && strcmp(verdict, "ok") != 0)
        database_report_damage(database, "a page");
    free(verdict);
}

static bool check_and_prepare(struct database *database, enum database_access access,
                              struct error *error)
{
    bool is_blank = database_number(database, "SELECT count(*) FROM sqlite_schema", NO_VALUES) == 0;
    if (is_blank && access == DATABASE_WRITE)
        create_schema(database);
    double application = database_number(database, "PRAGMA application_id", NO_VALUES);
    double version = database_number(database, "PRAGMA user_version", NO_VALUES);
    if (access == DATABASE_WRITE)
        look_for_damage(database);
    int failure = database_check(database, error);
    if (failure == SQLITE_CORRUPT || failure == SQLITE_NOTADB)
        return error_prefix(error, "the store is damaged, and was left as it is; restore a backup "
                                   "or move it away");
    if (failure)
        return false;
    if (application != APPLICATION_ID)
        return error_set(error, "%s is not a squeakd store, and was left as it is", database->path);
    if (version != SCHEMA_VERSION)
        return error_set(error,
                         "%s was made by a newer squeakd (store version %.0f, and this one "
                         "knows %d), and was left as it is",
                         database->path, version, SCHEMA_VERSION);
    /* FULL, so that a commit survives a power cut. */
    if (access == DATABASE_WRITE)
        database_script(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; "
                                  "PRAGMA journal_size_limit = 33554432");
    return !database_check(database, error);
}

struct database *database_open(const char *folder, enum database_access access, struct error *error)
{
    struct database *database = NEW(struct database);
    /* With "./" a folder named "file:..." is not taken for a URI. */
    database->path = memory_format("%s%s/" STORE_FILE, folder[0] == '/' ? "" : "./", folder);
    int flags = access == DATABASE_WRITE ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE
                                         : SQLITE_OPEN_READONLY;
    note_result(database, sqlite3_open_v2(database->path, &database->connection,
                                          flags | SQLITE_OPEN_NOMUTEX, NULL));
    sqlite3_busy_timeout(database->connection, BUSY_WAIT_MS);
    if (check_and_prepare(database, access, error))
        return database;
    if (access == DATABASE_READ && !file_exists(database->path))
        error_write(error,
                    errno == EACCES
                        ? "no permission to read %s; join the daemon's group"
                        : "%s holds no store: give a state folder, or the output of analyze",
                    folder);
    /* Closing would otherwise fold the write-ahead log into a file that was refused. */
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    database_close(database);
    return NULL;
}

void database_close(struct database *database)
{
    if (!database)
        return;
    for (size_t i = 0; i < database->n_prepared; i++)
        sqlite3_finalize(database->prepared[i].statement);
    sqlite3_close(database->connection);
    free(database->prepared);
    free(database->path);
    free(database);
}

bool database_finish(struct database *database, struct error *error)
{
    int failure = database_check(database, error);
    database_close(database);
    return !failure;
}
