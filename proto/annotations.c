#include "proto/annotations.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/text.h"
#include "proto/csv.h"
#include "proto/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const double latest_s = 1e7;

/* In order of preference: squeakd's own, Raven's and DeepSqueak's, DAS's, MUPET's and Avisoft's. */
static const char *const onset_names[] = {"onset_s",        "begin_time_(s)",
                                          "start_seconds",  "syllable_start_time_(sec)",
                                          "start_time_(s)", "start_time"};
static const char *const offset_names[] = {
    "offset_s", "end_time_(s)", "stop_seconds", "syllable_end_time_(sec)", "end_time", NULL};

/* Each is -1 if the table lacks it. */
struct columns {
    int onset, offset, label, channel, file, call, high_hz, view;
    int file_offset; /* Raven's times run on through all its files, and this one does not */
    int accepted;    /* DeepSqueak also lists the calls that its user has rejected */
    bool is_own, is_das, has_ravens_files;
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

/* DAS declares a type that it has not used by a row without a start. Its stop is missing too for a
 * type of events, and 0 for one of segments. Any other stop is that of a call that lost its start.
 */
static bool is_unused_type(const struct table *table, const struct columns *columns)
{
    double stop_s;
    return is_missing(table_field(table, columns->onset)) &&
           (is_missing(table_field(table, columns->offset)) ||
            (table_number(table, columns->offset, &stop_s, &(struct error){0}) && stop_s == 0));
}

/* MATLAB writes 1 and 0, and spreadsheets show those as TRUE and FALSE. */
static bool read_accepted(const struct table *table, int column, bool *is_accepted,
                          struct error *error)
{
    const char *field = table_field(table, column);
    double number;
    if (column < 0 || strcasecmp(field, "true") == 0 || strcasecmp(field, "yes") == 0)
        number = 1;
    else if (strcasecmp(field, "false") == 0 || strcasecmp(field, "no") == 0)
        number = 0;
    else if (!table_number(table, column, &number, error) || (number != 0 && number != 1))
        return error_set(error,
                         "line %d: Accepted is \"%.40s\", but must be TRUE or FALSE, or 1 or 0",
                         table->line, field);
    *is_accepted = number == 1;
    return true;
}

/* Drops the apostrophe with which squeakd's exports keep a spreadsheet from running a name. */
static const char *unguarded(const char *label)
{
    return label + (label[0] == '\'' && csv_is_formula(label + 1));
}

static bool read_row(const struct table *table, const struct columns *columns,
                     struct annotations *annotations, struct error *error)
{
    struct annotation item = {0};
    if (columns->n_declared && table->n_fields > columns->n_declared)
        return error_set(error, "line %d: %zu fields, but the header has %zu (decimal commas?)",
                         table->line, table->n_fields, columns->n_declared);
    if (columns->is_das && is_unused_type(table, columns))
        return true;
    bool is_accepted;
    if (!read_accepted(table, columns->accepted, &is_accepted, error))
        return false;
    if (!is_accepted)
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
    item.view = text_hash(0, table_field(table, columns->view));
    item.label = memory_text(unguarded(table_field(table, columns->label)));
    item.file = memory_text(table_field(table, columns->file));
    RESERVE(annotations->items, annotations->capacity, annotations->n + 1);
    annotations->items[annotations->n++] = item;
    return true;
}

/* Frequencies only help to tell the kind of times, so one that is no number is no fault. */
static void note_frequency(const struct table *table, int column, struct annotations *annotations)
{
    double hz;
    if (column >= 0 && table_number(table, column, &hz, &(struct error){0}))
        annotations->highest_hz = fmax(annotations->highest_hz, hz);
}

static bool read_rows(struct table *table, const struct columns *columns,
                      struct annotations *annotations, struct error *error)
{
    annotations->has_own_columns = columns->is_own;
    while (table_next(table)) {
        /* Audacity puts a label's low and high frequency on a second line, after a backslash. */
        bool is_second_line = strcmp(table->fields[0], "\\") == 0;
        note_frequency(table, is_second_line ? 2 : columns->high_hz, annotations);
        if (!is_second_line && !read_row(table, columns, annotations, error))
            return false;
    }
    return !table->fault || error_set(error, "line %d: %s", table->line, table->fault);
}

static struct columns columns_of_header(const struct table *table, const char *onset_name)
{
    struct columns columns = {
        .onset = table_column(table, TABLE_NAMES(onset_name)),
        .offset = table_column(table, offset_names),
        .label = table_column(table, TABLE_NAMES("label", "annotation", "tags", "name")),
        .channel = table_column(table, TABLE_NAMES("channel")),
        .file = table_column(table, TABLE_NAMES("file", "begin_path", "begin_file")),
        .call = table_column(table, TABLE_NAMES("call")),
        .high_hz = table_column(table, TABLE_NAMES("high_freq_(hz)")),
        .view = table_column(table, TABLE_NAMES("view")),
        .file_offset = table_column(table, TABLE_NAMES("file_offset_(s)")),
        .accepted = table_column(table, TABLE_NAMES("accepted")),
        .is_own = strcmp(onset_name, "onset_s") == 0,
        .is_das = strcmp(onset_name, "start_seconds") == 0,
        .n_declared = table->n_fields,
    };
    columns.has_ravens_files = !columns.is_own && !columns.is_das &&
                               table_column(table, TABLE_NAMES("begin_path", "begin_file")) >= 0;
    return columns;
}

/* A header must name both ends of a call, since a title or a label may well say "start time". If
 * there is none, writes the line of the first that names only the onset, or else 0. */
static bool open_at_header(struct table *table, const char *text, size_t bytes,
                           struct columns *columns, int *line_without_offset)
{
    *line_without_offset = 0;
    for (size_t i = 0; i < COUNT_OF(onset_names); i++) {
        if (!table_open_at_header(table, text, bytes, TABLE_NAMES(onset_names[i]),
                                  &(struct error){0}))
            continue;
        *line_without_offset = *line_without_offset ? *line_without_offset : table->line;
        do {
            *columns = columns_of_header(table, onset_names[i]);
            if (columns->onset >= 0 && columns->offset >= 0)
                return true;
        } while (table->line < MAX_TITLE_ROWS && table_next(table));
        table_close(table);
    }
    return false;
}

static bool open_table(struct table *table, const char *text, size_t bytes, struct columns *columns,
                       bool *is_other_kind, struct error *error)
{
    int line_without_offset;
    if (open_at_header(table, text, bytes, columns, &line_without_offset))
        return true;

    /* Audacity's labels have no header. */
    *columns = (struct columns){.onset = 0,
                                .offset = 1,
                                .label = 2,
                                .channel = -1,
                                .file = -1,
                                .call = -1,
                                .high_hz = -1,
                                .view = -1,
                                .file_offset = -1,
                                .accepted = -1};
    if (!table_open(table, text, bytes, '\t', error))
        return false;
    double onset_s;
    *is_other_kind =
        table_next(table) && (table->n_fields < 2 || !table_number(table, 0, &onset_s, error));
    table_close(table);
    if (*is_other_kind && line_without_offset)
        return error_set(error, "line %d: the header has no column offset_s, or end time",
                         line_without_offset);
    if (*is_other_kind)
        return error_set(error, "not a table with the columns onset_s and offset_s, nor one of "
                                "Raven, Audacity, DAS, DeepSqueak, MUPET or Avisoft");
    return table_open(table, text, bytes, '\t', error);
}

static int by_file_and_time(const void *a, const void *b)
{
    const struct annotation *left = a;
    const struct annotation *right = b;
    int order = strcmp(left->file, right->file);
    order = order ? order : compare_numbers(left->onset_s, right->onset_s);
    return order ? order : compare_numbers(left->offset_s, right->offset_s);
}

void annotations_sort(struct annotations *annotations)
{
    if (annotations->n)
        qsort(annotations->items, annotations->n, sizeof *annotations->items, by_file_and_time);
}

void annotations_merge(struct annotations *annotations, struct annotations *more)
{
    RESERVE(annotations->items, annotations->capacity, annotations->n + more->n + 1);
    for (size_t i = 0; i < more->n; i++)
        annotations->items[annotations->n++] = more->items[i];
    annotations->highest_hz = fmax(annotations->highest_hz, more->highest_hz);
    annotations->has_own_columns |= more->has_own_columns;
    more->n = 0;
    annotations_free(more);
    annotations_sort(annotations);
}

/* Raven repeats a selection for each view that shows it. Of the sorted rows that agree in file,
 * times and channel, this keeps those of one view. */
static void drop_repeated_views(struct annotations *annotations)
{
    struct annotation *items = annotations->items;
    const struct annotation *first_of_channel[1 + MAX_ANNOTATED_CHANNELS] = {0};
    size_t n_kept = 0;
    for (size_t i = 0; i < annotations->n; i++) {
        const struct annotation **first = &first_of_channel[items[i].channel];
        bool has_same_times = *first && by_file_and_time(*first, &items[i]) == 0;
        if (has_same_times && (*first)->view != items[i].view) {
            free(items[i].label);
            free(items[i].file);
            continue;
        }
        items[n_kept] = items[i];
        *first = has_same_times ? *first : &items[n_kept];
        n_kept++;
    }
    annotations->n = n_kept;
}

static bool check_files(const struct annotations *annotations, const struct columns *columns,
                        struct error *error)
{
    return !columns->has_ravens_files || columns->file_offset >= 0 || !annotations->n ||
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
    bool is_other_kind = false;
    bool valid = open_table(&table, text, bytes, &columns, &is_other_kind, error) &&
                 read_rows(&table, &columns, annotations, error);
    table_close(&table);
    annotations_sort(annotations);
    drop_repeated_views(annotations);
    valid = valid && check_files(annotations, &columns, error);
    if (!valid)
        annotations_free(annotations);
    annotations->is_other_kind = is_other_kind;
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
