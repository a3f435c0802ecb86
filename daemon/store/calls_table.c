#include "daemon/store/calls_table.h"

#include "core/memory.h"
#include "proto/csv.h"
#include "proto/timestamp.h"

#include <stdlib.h>
#include <string.h>

enum column_meaning {
    PLAIN_COLUMN,
    TIME_COLUMN,
    PATH_COLUMN,
};

static enum column_meaning meaning_of(const char *name)
{
    if (strcmp(name, "time") == 0 || strcmp(name, "guessed_time") == 0)
        return TIME_COLUMN;
    return strcmp(name, "file") == 0 ? PATH_COLUMN : PLAIN_COLUMN;
}

static void write_cell(sqlite3_value *value, enum column_meaning meaning, FILE *out)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL)
        return;
    if (meaning == TIME_COLUMN && type == SQLITE_FLOAT)
        fputs(timestamp_format(sqlite3_value_double(value)).text, out);
    else if (meaning == PATH_COLUMN)
        csv_write_path(out, (const char *)sqlite3_value_text(value));
    else if (type == SQLITE_TEXT)
        csv_write_text(out, (const char *)sqlite3_value_text(value));
    else
        csv_write_number(out, sqlite3_value_double(value));
}

size_t rows_write_csv(struct database *database, sqlite3_stmt *rows, FILE *out)
{
    int n_columns = rows ? sqlite3_column_count(rows) : 0;
    enum column_meaning *meanings = NEW_ARRAY(enum column_meaning, (size_t)n_columns);
    for (int column = 0; column < n_columns; column++) {
        meanings[column] = meaning_of(sqlite3_column_name(rows, column));
        csv_write_text(out, sqlite3_column_name(rows, column));
        fputc(column + 1 < n_columns ? ',' : '\n', out);
    }
    size_t count = 0;
    for (; database_row(database, rows); count++)
        for (int column = 0; column < n_columns; column++) {
            write_cell(sqlite3_column_value(rows, column), meanings[column], out);
            fputc_unlocked(column + 1 < n_columns ? ',' : '\n', out);
        }
    free(meanings);
    return count;
}

size_t calls_table_write(struct database *database, FILE *out)
{
    sqlite3_stmt *rows =
        database_query(database,
                       "SELECT " CALLS_TABLE_COLUMNS(
                           "time") " "
                                   "FROM labelled_calls AS calls JOIN recordings USING (recording) "
                                   "WHERE NOT rejected ORDER BY calls.recording, onset_s, call",
                       NO_VALUES);
    return rows_write_csv(database, rows, out);
}
