#include "proto/annotations.h"

#include "core/memory.h"
#include "proto/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const double latest_s = 1e7;

struct columns {
    int onset, offset, label, channel, file, call;
    int view;        /* Raven repeats each selection for each of its views */
    int file_offset; /* Raven's times run on through all its files, and this one does not */
    bool is_own, is_das;
    size_t n_declared; /* 0 without a header */
};

/* How pandas, R and MATLAB write that there is no number. */
static bool is_missing(const char *field)
{
    return !field[0] || strcasecmp(field, "nan") == 0 || strcasecmp(field, "na") == 0;
}

/* DAS counts from 0, and writes -1 for any. */
static bool read_channel(const struct table *table, const struct columns *columns, int *channel,
                         struct error *error)
{
    double number = 0;
    if (is_missing(table_field(table, columns->channel)))
        return true;
    if (!table_number(table, columns->channel, &number, error))
        return false;
    double from_one = number + columns->is_das;
    if (from_one < 0 || from_one > MAX_ANNOTATED_CHANNELS || from_one != floor(from_one))
        return error_set(error, "line %d: there is no channel %g", table->line, number);
    *channel = (int)from_one;
    return true;
}

static bool read_times(const struct table *table, const struct columns *columns,
                       struct annotation *item, struct error *error)
{
    if (!table_number(table, columns->onset, &item->onset_s, error) ||
        !table_number(table, columns->offset, &item->offset_s, error))
        return false;
    double in_file_s = item->onset_s;
    if (columns->file >= 0 && columns->file_offset >= 0 &&
        !table_number(table, columns->file_offset, &in_file_s, error))
        return false;
    item->offset_s += in_file_s - item->onset_s;
    item->onset_s = in_file_s;
    return true;
}

static bool read_row(const struct table *table, const struct columns *columns,
                     struct annotations *annotations, struct error *error)
{
    struct annotation item = {0};
    if (columns->n_declared && table->n_fields > columns->n_declared)
        return error_set(error, "line %d: %zu fields, but the header has %zu (decimal commas?)",
                         table->line, table->n_fields, columns->n_declared);
    /* DAS declares a type that it has not used by a row without times. */
    if (columns->is_das && is_missing(table_field(table, columns->onset)) &&
        is_missing(table_field(table, columns->offset)))
        return true;
    if (!read_times(table, columns, &item, error) ||
        !read_channel(table, columns, &item.channel, error))
        return false;
    if (!columns->is_own && item.offset_s == item.onset_s) {
        annotations->n_points++;
        return true;
    }
    if (item.onset_s < 0 || item.offset_s <= item.onset_s || item.offset_s > latest_s)
        return error_set(error, "line %d: %g to %g s is not a stretch of a recording", table->line,
                         item.onset_s, item.offset_s);

    item.call = strtoull(table_field(table, columns->call), NULL, 10);
    item.label = memory_text(table_field(table, columns->label));
    item.file = memory_text(table_field(table, columns->file));
    RESERVE(annotations->items, annotations->capacity, annotations->n + 1);
    annotations->items[annotations->n++] = item;
    return true;
}

static bool read_rows(struct table *table, const struct columns *columns,
                      struct annotations *annotations, struct error *error)
{
    const char *first_view = NULL;
    while (table_next(table)) {
        const char *view = table_field(table, columns->view);
        first_view = first_view ? first_view : view;
        /* Audacity puts a label's frequencies on a second line, after a backslash. */
        if (strcasecmp(view, first_view) == 0 && strcmp(table->fields[0], "\\") != 0 &&
            !read_row(table, columns, annotations, error))
            return false;
    }
    return !table->fault || error_set(error, "line %d: %s", table->line, table->fault);
}

static bool open_table(struct table *table, const char *text, size_t bytes, struct columns *columns,
                       struct error *error)
{
    const char *const *onset_names = TABLE_NAMES("onset_s", "begin_time_(s)", "start_seconds");
    if (table_open_at_header(table, text, bytes, onset_names, error)) {
        *columns = (struct columns){
            .onset = table_column(table, onset_names),
            .offset = table_column(table, TABLE_NAMES("offset_s", "end_time_(s)", "stop_seconds")),
            .label = table_column(table, TABLE_NAMES("label", "annotation", "tags", "name")),
            .channel = table_column(table, TABLE_NAMES("channel")),
            .file = table_column(table, TABLE_NAMES("file", "begin_path", "begin_file")),
            .file_offset = table_column(table, TABLE_NAMES("file_offset_(s)")),
            .is_own = table_column(table, TABLE_NAMES("onset_s")) >= 0,
            .is_das = table_column(table, onset_names) ==
                      table_column(table, TABLE_NAMES("start_seconds")),
            .call = table_column(table, TABLE_NAMES("call")),
            .view = table_column(table, TABLE_NAMES("view")),
            .n_declared = table->n_fields,
        };
        return columns->offset >= 0 ||
               error_set(error, "line %d: the header has no column offset_s", table->line);
    }

    *columns = (struct columns){.onset = 0,
                                .offset = 1,
                                .label = 2,
                                .channel = -1,
                                .file = -1,
                                .call = -1,
                                .view = -1,
                                .file_offset = -1,
                                .n_declared = 0};
    if (!table_open(table, text, bytes, '\t', error))
        return false;
    double onset_s;
    bool is_audacity =
        !table_next(table) || (table->n_fields > 1 && table_number(table, 0, &onset_s, error));
    table_close(table);
    if (!is_audacity)
        return error_set(error, "not a table with the columns onset_s and offset_s, a Raven "
                                "selection table or Audacity labels");
    return table_open(table, text, bytes, '\t', error);
}

static int by_file_and_time(const void *a, const void *b)
{
    const struct annotation *left = a;
    const struct annotation *right = b;
    int order = strcmp(left->file, right->file);
    if (!order)
        order = (left->onset_s > right->onset_s) - (left->onset_s < right->onset_s);
    return order ? order : (left->offset_s > right->offset_s) - (left->offset_s < right->offset_s);
}

static bool check_files(const struct annotations *annotations, const struct columns *columns,
                        struct error *error)
{
    return columns->is_own || columns->is_das || columns->file_offset >= 0 || !annotations->n ||
           strcmp(annotations->items[0].file, annotations->items[annotations->n - 1].file) == 0 ||
           error_set(error,
                     "it is of several files; in Raven, add the measurement \"File Offset (s)\"");
}

bool annotations_parse(const char *text, size_t bytes, struct annotations *annotations,
                       struct error *error)
{
    *annotations = (struct annotations){0};
    struct table table;
    struct columns columns;
    bool valid = open_table(&table, text, bytes, &columns, error) &&
                 read_rows(&table, &columns, annotations, error);
    table_close(&table);
    if (valid && annotations->n)
        qsort(annotations->items, annotations->n, sizeof *annotations->items, by_file_and_time);
    valid = valid && check_files(annotations, &columns, error);
    if (!valid)
        annotations_free(annotations);
    return valid;
}

void annotations_free(struct annotations *annotations)
{
    for (size_t i = 0; i < annotations->n; i++) {
        free(annotations->items[i].label);
        free(annotations->items[i].file);
    }
    free(annotations->items);
    *annotations = (struct annotations){0};
}

const char *annotation_name(const struct annotation *annotation)
{
    return strcmp(annotation->label, "?") == 0 ? "" : annotation->label;
}
