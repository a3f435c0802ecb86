#include "proto/time_table.h"

#include "core/memory.h"
#include "proto/request.h"
#include "proto/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct columns {
    int time, text;
    size_t n; /* that a row may have */
};

/* With one column, the header may be left out. It is then one number on each line, which may have a
 * decimal comma. */
static bool open_table(struct table *table, const char *text, size_t bytes, struct columns *columns,
                       struct error *error)
{
    const char *const *time_names = TABLE_NAMES("time_s", "#_time_s", "time_(s)", "time", "onset_s",
                                                "seconds", "timestamp", "timestamps");
    if (table_open_at_header(table, text, bytes, time_names, error)) {
        *columns =
            (struct columns){table_column(table, time_names),
                             table_column(table, TABLE_NAMES("text", "mark", "event", "label",
                                                             "behavior", "behaviour", "name")),
                             table->n_fields};
        return true;
    }
    *columns = (struct columns){0, -1, 1};
    for (const char *separator = "\t,;"; *separator; separator++) {
        if (!table_open(table, text, bytes, *separator, error))
            return false;
        while (table_next(table))
            if (table_column(table, time_names) == 0)
                return true;
        table_close(table);
    }
    return table_open(table, text, bytes, '\t', error);
}

static bool read_row(const struct table *table, struct columns columns, struct time_table *times,
                     struct error *error)
{
    double time_s;
    const char *text = table_field(table, columns.text);
    for (size_t i = columns.n; i < table->n_fields; i++)
        if (table->fields[i][0])
            return error_set(
                error, "line %d has more fields than the header, which must have a column time_s",
                table->line);
    if (!table_number(table, columns.time, &time_s, error) ||
        !(fabs(time_s) < 1e10 ||
          error_set(error, "line %d: %g is too large", table->line, time_s))) {
        struct error cause = *error;
        return error_set(error, "%.500s; give seconds, in a column time_s", cause.message);
    }
    if (strlen(text) >= NOTE_BYTES || !utf8_is_valid(text) || strpbrk(text, "\r\n"))
        return error_set(error,
                         "line %d: a text must have at most %d bytes, in UTF-8 and on one line",
                         table->line, NOTE_BYTES - 1);
    RESERVE(times->rows, times->capacity, times->n + 1);
    times->rows[times->n++] = (struct timed_text){time_s, memory_text(text)};
    return true;
}

static int by_time(const void *left, const void *right)
{
    const struct timed_text *a = left;
    const struct timed_text *b = right;
    return a->time_s != b->time_s ? (a->time_s < b->time_s ? -1 : 1) : strcmp(a->text, b->text);
}

bool time_table_read(const char *text, size_t bytes, struct time_table *table, struct error *error)
{
    struct table rows;
    struct columns columns;
    if (!open_table(&rows, text, bytes, &columns, error))
        return false;
    bool valid = true;
    while (valid && table_next(&rows))
        valid = read_row(&rows, columns, table, error);
    valid = valid && (!rows.fault || error_set(error, "line %d: %s", rows.line, rows.fault)) &&
            (table->n || error_set(error, "it has no times"));
    table_close(&rows);
    return valid;
}

void time_table_sort(struct time_table *table)
{
    if (table->n)
        qsort(table->rows, table->n, sizeof *table->rows, by_time);
}

void time_table_free(struct time_table *table)
{
    for (size_t i = 0; i < table->n; i++)
        free(table->rows[i].text);
    free(table->rows);
}
