/* Python's own sqlite3 makes an object of each cell, which for a million calls takes far longer
 * than the query. */
#include "core/vocabulary.h"
#include "python/native/native.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct column {
    char *name;
    double *cells;
    struct vocabulary texts;
    int last_text; /* Most cells repeat the one above. */
};

struct frame {
    struct column *columns;
    size_t n_columns, n_rows, capacity;
};

static double read_cell(struct column *column, sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (type != SQLITE_TEXT)
        return type == SQLITE_NULL ? NAN : sqlite3_value_double(value);
    const char *text = (const char *)sqlite3_value_text(value);
    if (!column->texts.n || strcmp(text, column->texts.words[column->last_text]) != 0)
        column->last_text = vocabulary_index(&column->texts, text);
    return column->last_text;
}

static void add_row(struct frame *frame, sqlite3_stmt *row)
{
    size_t capacity = frame->capacity;
    for (size_t i = 0; i < frame->n_columns; i++) {
        struct column *column = &frame->columns[i];
        if (frame->n_rows == frame->capacity) {
            capacity = frame->capacity;
            RESERVE(column->cells, capacity, frame->n_rows + 1);
        }
        column->cells[frame->n_rows] = read_cell(column, sqlite3_column_value(row, (int)i));
    }
    frame->capacity = capacity;
    frame->n_rows++;
}

struct frame *native_query(struct database *database, const char *sql, const char *value,
                           struct error *error)
{
    sqlite3_stmt *rows = database_query(database, sql, value ? VALUES(TEXT(value)) : NO_VALUES);
    struct frame *frame = NEW(struct frame);
    frame->n_columns = (size_t)sqlite3_column_count(rows);
    frame->columns = NEW_ARRAY(struct column, frame->n_columns);
    for (size_t i = 0; i < frame->n_columns; i++)
        frame->columns[i].name = memory_text(sqlite3_column_name(rows, (int)i));
    while (database_row(database, rows))
        add_row(frame, rows);
    if (!database_check(database, error))
        return frame;
    native_frame_free(frame);
    return NULL;
}

size_t native_frame_rows(const struct frame *frame)
{
    return frame->n_rows;
}

const char *native_column_name(const struct frame *frame, size_t column)
{
    return column < frame->n_columns ? frame->columns[column].name : NULL;
}

void native_column_take(struct frame *frame, size_t column, double *cells)
{
    if (frame->n_rows)
        memcpy(cells, frame->columns[column].cells, frame->n_rows * sizeof *cells);
    free(frame->columns[column].cells);
    frame->columns[column].cells = NULL;
}

const char *native_column_text(const struct frame *frame, size_t column, size_t index)
{
    const struct vocabulary *texts = &frame->columns[column].texts;
    return index < texts->n ? texts->words[index] : NULL;
}

void native_frame_free(struct frame *frame)
{
    for (size_t i = 0; i < frame->n_columns; i++) {
        free(frame->columns[i].name);
        free(frame->columns[i].cells);
        vocabulary_free(&frame->columns[i].texts);
    }
    free(frame->columns);
    free(frame);
}
