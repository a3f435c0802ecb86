/* A connection to a store's SQLite file. Use each from one thread at a time.
 *
 * The first failure sticks: later statements do nothing, and the caller checks once at the end. */
#pragma once
#include "core/error.h"
#include "core/memory.h"

#include <sqlite3.h>
#include <stdatomic.h>
#include <stdint.h>

struct database;

struct value {
    enum {
        VALUE_NULL,
        VALUE_WHOLE,
        VALUE_REAL,
        VALUE_TEXT,
        VALUE_BLOB,
        VALUE_SEQ
    } type;
    int64_t whole;
    double real;
    const void *data;
    size_t bytes;
};

#define WHOLE(number) ((struct value){VALUE_WHOLE, .whole = (int64_t)(number)})
/* NULL for 0. */
#define ID(number) ((struct value){(number) ? VALUE_WHOLE : VALUE_NULL, .whole = (int64_t)(number)})
/* NULL for NaN. */
#define REAL(number) ((struct value){VALUE_REAL, .real = (number)})
#define BLOB(pointer, size) ((struct value){VALUE_BLOB, .data = (pointer), .bytes = (size)})
/* NULL for NULL or empty text. */
struct value value_of_text(const char *text);
#define TEXT(text) value_of_text(text)

struct values {
    const struct value *items;
    size_t n;
};
#define VALUES(...)                                                                                \
    ((struct values){(const struct value[]){__VA_ARGS__},                                          \
                     COUNT_OF(((const struct value[]){__VA_ARGS__}))})
#define NO_VALUES ((struct values){0})

enum database_access {
    DATABASE_READ,
    DATABASE_READ_IMMUTABLE, /* takes no locks, since nothing can be writing */
    DATABASE_WRITE,          /* makes the file if there is none */
};

/* These two know nothing of the schema; see open.h. A failure sticks to the result. */
struct database *database_connect(const char *path, enum database_access access);
struct database *database_copy_to_temporary(struct database *database);
/* In place of any file there, and leaving none on failure. Returns SQLite's code of that, or 0. */
int database_copy_to(struct database *database, const char *path, struct error *error);
/* Lets SQL read the file of the other connection as `other`, until that is detached. */
void database_attach(struct database *database, const struct database *other);
/* Accepts NULL. */
void database_close(struct database *database);
/* Without folding the write-ahead log into the file. */
void database_close_untouched(struct database *database);

const char *database_path(const struct database *database);

/* Once another thread sets the flag, even a running statement fails. */
void database_interrupt_when(struct database *database, atomic_bool *flag);

/* `sql` must live as long as the database: its address finds the prepared statement again. The
 * result is NULL after a failure, and is good until the same SQL is used again. */
sqlite3_stmt *database_query(struct database *database, const char *sql, struct values values);
bool database_row(struct database *database, sqlite3_stmt *rows);
void database_run(struct database *database, const char *sql, struct values values);
bool database_has_row(struct database *database, const char *sql, struct values values);
/* The first column of the first row; NaN for NULL or none. */
double database_number(struct database *database, const char *sql, struct values values);
/* The same for a count or an id; 0 for NULL or none. */
uint64_t database_whole(struct database *database, const char *sql, struct values values);
/* That of each row. The caller frees them. */
double *database_numbers(struct database *database, const char *sql, struct values values,
                         size_t *count);
/* As text, which the caller frees; or NULL. */
char *database_text(struct database *database, const char *sql, struct values values);

/* Several statements, without values. */
void database_script(struct database *database, const char *script);

/* For adding functions to it. */
sqlite3 *database_connection(struct database *database);

bool database_has_failed(const struct database *database);

/* Ends all reading. Returns SQLite's code of the first failure since the last check, or 0. */
int database_check(struct database *database, struct error *error);

/* Checks and closes. Returns whether all went well. */
bool database_finish(struct database *database, struct error *error);

/* For what the caller finds wrong in a row. */
void database_report_damage(struct database *database, const char *what);

/* Empty for NULL. */
const char *row_text(sqlite3_stmt *row, int column);
const char *row_text_or_null(sqlite3_stmt *row, int column);
/* The index of the column's text among the words. Reports damage if it is none of them. */
int row_choice(struct database *database, sqlite3_stmt *row, int column, const char *const *words,
               size_t count);
/* 0 for NULL. */
uint64_t row_whole(sqlite3_stmt *row, int column);
/* NaN for NULL. */
double row_number(sqlite3_stmt *row, int column);
