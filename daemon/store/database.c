#include "daemon/store/database.h"

#include "daemon/system/files.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BUSY_WAIT_MS = 2000,
    STEPS_BETWEEN_CHECKS = 10000, /* of SQLite's virtual machine: well under a millisecond */
};

struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
};

struct database {
    sqlite3 *connection;
    char *path;
    enum database_access access;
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

static void check_result(struct database *database, int result)
{
    if (database->failure || result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
        return;
    /* SQLite itself tells a full disk only when it writes, and not when it makes or grows a file.
     */
    bool is_full = (result == SQLITE_IOERR || result == SQLITE_CANTOPEN) &&
                   errno_means_full_disk(sqlite3_system_errno(database->connection));
    database->failure = is_full ? SQLITE_FULL : result;
    error_write(&database->error, "%s: %s", database->path,
                is_full                 ? sqlite3_errstr(SQLITE_FULL)
                : result == SQLITE_BUSY ? "another program, such as a report, is holding it"
                                        : sqlite3_errmsg(database->connection));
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
    check_result(database, sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL));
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
    assert(!statement || sqlite3_bind_parameter_count(statement) == (int)values.n);
    for (size_t i = 0; statement && i < values.n; i++)
        check_result(database, bind(statement, (int)i + 1, &values.items[i]));
    return statement;
}

bool database_row(struct database *database, sqlite3_stmt *rows)
{
    if (database->failure)
        return false;
    int result = sqlite3_step(rows);
    check_result(database, result);
    return result == SQLITE_ROW;
}

void database_run(struct database *database, const char *sql, struct values values)
{
    sqlite3_stmt *statement = database_query(database, sql, values);
    while (database_row(database, statement))
        continue;
}

bool database_has_row(struct database *database, const char *sql, struct values values)
{
    sqlite3_stmt *rows = database_query(database, sql, values);
    bool has_row = database_row(database, rows);
    sqlite3_reset(rows);
    return has_row;
}

double database_number(struct database *database, const char *sql, struct values values)
{
    sqlite3_stmt *rows = database_query(database, sql, values);
    double number = database_row(database, rows) ? row_number(rows, 0) : NAN;
    sqlite3_reset(rows);
    return number;
}

uint64_t database_whole(struct database *database, const char *sql, struct values values)
{
    return (uint64_t)fmax(0, database_number(database, sql, values));
}

double *database_numbers(struct database *database, const char *sql, struct values values,
                         size_t *count)
{
    double *numbers = NULL;
    size_t capacity = 0;
    sqlite3_stmt *rows = database_query(database, sql, values);
    for (*count = 0; database_row(database, rows); ++*count) {
        RESERVE(numbers, capacity, *count + 1);
        numbers[*count] = row_number(rows, 0);
    }
    return numbers;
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

bool database_has_failed(const struct database *database)
{
    return database->failure;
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

const char *row_text_or_null(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

int row_choice(struct database *database, sqlite3_stmt *row, int column, const char *const *words,
               size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(row_text(row, column), words[i]) == 0)
            return (int)i;
    char what[80];
    snprintf(what, sizeof what, "a value of %s", sqlite3_column_name(row, column));
    database_report_damage(database, what);
    return 0;
}

uint64_t row_whole(sqlite3_stmt *row, int column)
{
    return (uint64_t)sqlite3_column_int64(row, column);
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
        check_result(database, sqlite3_exec(database->connection, script, NULL, NULL, NULL));
}

/* A URI, in which no character of the path has a meaning of its own. The caller frees it. */
static char *uri_of(const char *path, enum database_access access)
{
    sqlite3_str *uri = sqlite3_str_new(NULL);
    sqlite3_str_appendall(uri, "file:");
    for (; *path; path++)
        sqlite3_str_appendf(uri, "%%%02x", (unsigned char)*path);
    sqlite3_str_appendall(uri, access == DATABASE_READ_IMMUTABLE ? "?immutable=1&mode=ro"
                               : access == DATABASE_READ         ? "?mode=ro"
                                                                 : "");
    return sqlite3_str_finish(uri);
}

struct database *database_connect(const char *path, enum database_access access)
{
    struct database *database = NEW(struct database);
    database->path = memory_text(path);
    database->access = access;
    int flags = access == DATABASE_WRITE ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE
                                         : SQLITE_OPEN_READONLY;
    char *uri = uri_of(path, access);
    check_result(database, sqlite3_open_v2(uri, &database->connection,
                                           flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL));
    sqlite3_free(uri);
    sqlite3_busy_timeout(database->connection, BUSY_WAIT_MS);
    return database;
}

void database_attach(struct database *database, const struct database *other)
{
    char *uri = uri_of(other->path, other->access);
    database_run(database, "ATTACH ? AS other", VALUES(TEXT(uri)));
    sqlite3_free(uri);
}

static void copy_into(struct database *copy, struct database *database)
{
    sqlite3_backup *backup =
        sqlite3_backup_init(copy->connection, "main", database->connection, "main");
    int result = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(copy->connection);
    sqlite3_backup_finish(backup);
    check_result(copy, result);
}

struct database *database_copy_to_temporary(struct database *database)
{
    /* SQLite keeps a database with no name in a file that is already deleted. */
    struct database *copy = database_connect("", DATABASE_WRITE);
    free(copy->path);
    copy->path = memory_text(database->path);
    copy_into(copy, database);
    return copy;
}

int database_copy_to(struct database *database, const char *path, struct error *error)
{
    unlink(path);
    struct database *copy = database_connect(path, DATABASE_WRITE);
    if (!copy->failure)
        copy_into(copy, database);
    int failure = database_check(copy, error);
    database_close(copy);
    if (failure)
        unlink(path);
    return failure;
}

static int is_raised(void *flag)
{
    return *(atomic_bool *)flag;
}

void database_interrupt_when(struct database *database, atomic_bool *flag)
{
    sqlite3_progress_handler(database->connection, STEPS_BETWEEN_CHECKS, is_raised, flag);
}

const char *database_path(const struct database *database)
{
    return database->path;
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

void database_close_untouched(struct database *database)
{
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    database_close(database);
}

bool database_finish(struct database *database, struct error *error)
{
    int failure = database_check(database, error);
    database_close(database);
    return !failure;
}
