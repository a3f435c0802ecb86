#include "proto/annotations.h"

#include "core/memory.h"
#include "proto/table.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const double latest_s = 1e7;

struct columns {
    int onset, offset, label, channel, file, call;
    int view;          /* Raven repeats each selection for each of its views */
    size_t n_declared; /* 0 without a header */
};

static bool read_row(const struct table *table, const struct columns *columns,
                     struct annotations *annotations, struct error *error)
{
    struct annotation item = {0};
    double channel = 0;
    if (columns->n_declared && table->n_fields > columns->n_declared)
        return error_set(error, "line %d: %zu fields, but the header has %zu (decimal commas?)",
                         table->line, table->n_fields, columns->n_declared);
    if (!table_number(table, columns->onset, &item.onset_s, error) ||
        !table_number(table, columns->offset, &item.offset_s, error) ||
        (table_field(table, columns->channel)[0] &&
         !table_number(table, columns->channel, &channel, error)))
        return false;
    if (item.onset_s < 0 || item.offset_s <= item.onset_s || item.offset_s > latest_s)
        return error_set(error, "line %d: %g to %g s is not a stretch of a recording", table->line,
                         item.onset_s, item.offset_s);
    if (channel < 0 || channel > MAX_ANNOTATED_CHANNELS)
        return error_set(error, "line %d: there is no channel %g", table->line, channel);
    item.channel = (int)channel;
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
            .file = table_column(table, TABLE_NAMES("file")),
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

bool annotations_parse(const char *text, size_t bytes, struct annotations *annotations,
                       struct error *error)
{
    *annotations = (struct annotations){0};
    struct table table;
    struct columns columns;
    bool valid = open_table(&table, text, bytes, &columns, error) &&
                 read_rows(&table, &columns, annotations, error);
    table_close(&table);
    if (!valid)
        annotations_free(annotations);
    else if (annotations->n)
        qsort(annotations->items, annotations->n, sizeof *annotations->items, by_file_and_time);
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
