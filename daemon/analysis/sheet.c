#include "daemon/analysis/sheet.h"

#include "core/channel_set.h"

#include "core/memory.h"
#include "daemon/system/files.h"
#include "proto/metadata.h"
#include "proto/table.h"
#include "proto/timestamp.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_SHEET_BYTES = 16 << 20,
};

struct row {
    struct row *next; /* of the same file */
    int line;
    int channel; /* 0 for all */
    struct sheet_row given;
};

struct sheet {
    struct row **rows; /* of each file */
    size_t n_files;
};

/* Each file has two: its path with and without the extension. */
struct alias {
    char *path;
    size_t file;
};

static const char *const file_names[] = {"file", "filename", "file_name", "path", NULL};

struct reader {
    const char *const *names; /* of the column that says whose row it is */
    struct table table, header;
    int file_column, channel_column, start_column;
    const struct paths *files;
    struct alias *aliases; /* by_name */
    size_t n_aliases;
};

static int by_name(const void *a, const void *b)
{
    return strcasecmp(basename(((const struct alias *)a)->path),
                      basename(((const struct alias *)b)->path));
}

static bool ends_with_part(const char *path, const char *part)
{
    if (strlen(path) < strlen(part))
        return false;
    const char *tail = path + strlen(path) - strlen(part);
    return strcasecmp(tail, part) == 0 && (tail == path || tail[-1] == '/');
}

static char *read_cells(const struct reader *reader, struct error *error)
{
    cJSON *metadata = cJSON_CreateObject();
    bool valid = true;
    for (int column = 0; valid && (size_t)column < reader->table.n_fields; column++) {
        const char *value = table_field(&reader->table, column);
        if (column != reader->file_column && column != reader->channel_column && value[0])
            valid = metadata_add(metadata, table_field(&reader->header, column), value, error);
    }
    if (valid)
        return json_finish(metadata);
    cJSON_Delete(metadata);
    return NULL;
}

static bool add_row(struct sheet *sheet, const struct reader *reader, size_t file,
                    struct error *error)
{
    const char *text = table_field(&reader->table, reader->channel_column);
    char *end;
    long channel = strtol(text, &end, 10);
    if (text[0] && (*end || channel < 1 || channel > MAX_CHANNELS))
        return error_set(error, "the channel \"%.20s\" must be from 1 to %d", text, MAX_CHANNELS);
    for (const struct row *row = sheet->rows[file]; row; row = row->next)
        if (!row->channel || !channel || row->channel == channel)
            return row->line == reader->table.line ||
                   error_set(error, "%s has a row already, on line %d", reader->files->items[file],
                             row->line);
    struct row *row = NEW(struct row);
    *row = (struct row){.next = sheet->rows[file],
                        .line = reader->table.line,
                        .channel = (int)channel,
                        .given = {.metadata = read_cells(reader, error), .start_time_s = NAN}};
    sheet->rows[file] = row;
    const char *start = table_field(&reader->table, reader->start_column);
    return row->given.metadata &&
           (!start[0] || timestamp_parse_typed(start, &row->given.start_time_s) ||
            error_set(error, "the start \"%.40s\" must be a date and time like 2026-01-05 19:00:00",
                      start));
}

static bool read_row(struct sheet *sheet, const struct reader *reader, struct error *error)
{
    struct alias typed = {.path = memory_text(table_field(&reader->table, reader->file_column))};
    for (char *backslash; (backslash = strchr(typed.path, '\\'));)
        *backslash = '/';
    const struct alias *end = reader->aliases + reader->n_aliases;
    const struct alias *alias =
        bsearch(&typed, reader->aliases, reader->n_aliases, sizeof typed, by_name);
    while (alias && alias > reader->aliases && by_name(alias - 1, &typed) == 0)
        alias--;
    const char *matched = NULL;
    bool valid = true;
    for (; valid && alias && alias < end && by_name(alias, &typed) == 0; alias++) {
        const char *path = reader->files->items[alias->file];
        if (!ends_with_part(alias->path, typed.path) && !ends_with_part(typed.path, alias->path))
            continue;
        valid = matched && strcmp(matched, path) != 0
                    ? error_set(error, "\"%.100s\" fits both %.250s and %.250s; add the folder",
                                typed.path, matched, path)
                    : add_row(sheet, reader, alias->file, error);
        matched = path;
    }
    free(typed.path);
    return valid || error_prefix(error, "line %d", reader->table.line);
}

static bool read_rows(struct sheet *sheet, struct reader *reader, const char *text, size_t bytes,
                      struct error *error)
{
    const char *const *names = reader->names;
    struct table *table = &reader->table;
    if (!table_open_at_header(table, text, bytes, names, error))
        return false;
    reader->header = *table;
    reader->file_column = table_column(table, names);
    reader->channel_column = table_column(table, TABLE_NAMES("channel"));
    reader->start_column = table_column(table, TABLE_NAMES("start"));
    while (table_next(table))
        if (!read_row(sheet, reader, error))
            return false;
    if (table->fault)
        return error_set(error, "line %d: %s", table->line, table->fault);
    for (size_t i = 0; i < sheet->n_files; i++)
        if (!sheet->rows[i])
            return error_set(error, "there is no row for %s", reader->files->items[i]);
    return true;
}

const char *sheet_find_key(const char *path, const struct paths *keys, struct error *error)
{
    const char **names = NEW_ARRAY(const char *, keys->n + COUNT_OF(file_names));
    size_t n_own = COUNT_OF(file_names) - 1;
    for (size_t i = 0; i < n_own + keys->n; i++)
        names[i] = i < n_own ? file_names[i] : keys->items[i - n_own];
    size_t bytes;
    char *text = file_read(path, MAX_SHEET_BYTES, &bytes, error);
    struct table table = {0};
    const char *key = NULL;
    if (text && (table_open_at_header(&table, text, bytes, names, error) ||
                 error_prefix(error, "%s", path))) {
        int first = MAX_TABLE_COLUMNS;
        for (size_t i = 0; i < keys->n; i++) {
            int column = table_column(&table, TABLE_NAMES(keys->items[i]));
            key = column >= 0 && column < first ? keys->items[i] : key;
            first = key == keys->items[i] ? column : first;
        }
        key = table_column(&table, file_names) >= 0 ? file_names[0] : key;
    }
    table_close(&table);
    free(text);
    free((void *)names);
    return key;
}

struct sheet *sheet_read(const char *path, const char *key, const struct paths *files,
                         struct error *error)
{
    bool is_by_file = strcmp(key, file_names[0]) == 0;
    struct sheet *sheet = NEW(struct sheet);
    *sheet = (struct sheet){NEW_ARRAY(struct row *, files->n), files->n};
    struct reader reader = {.names = is_by_file ? file_names : TABLE_NAMES(key),
                            .files = files,
                            .aliases = NEW_ARRAY(struct alias, 2 * files->n)};
    for (size_t i = 0; i < files->n; i++) {
        reader.aliases[reader.n_aliases++] = (struct alias){memory_text(files->items[i]), i};
        if (is_by_file)
            reader.aliases[reader.n_aliases++] =
                (struct alias){path_beside(files->items[i], ""), i};
    }
    qsort(reader.aliases, reader.n_aliases, sizeof *reader.aliases, by_name);
    size_t bytes;
    char *text = file_read(path, MAX_SHEET_BYTES, &bytes, error);
    bool valid =
        text && (read_rows(sheet, &reader, text, bytes, error) || error_prefix(error, "%s", path));
    table_close(&reader.table);
    free(text);
    for (size_t i = 0; i < reader.n_aliases; i++)
        free(reader.aliases[i].path);
    free(reader.aliases);
    if (valid)
        return sheet;
    sheet_destroy(sheet);
    return NULL;
}

void sheet_destroy(struct sheet *sheet)
{
    if (!sheet)
        return;
    for (size_t i = 0; i < sheet->n_files; i++)
        for (struct row *row = sheet->rows[i], *next; row; row = next) {
            next = row->next;
            free(row->given.metadata);
            free(row);
        }
    free(sheet->rows);
    free(sheet);
}

struct sheet_row sheet_row_for(const struct sheet *sheet, size_t file, int channel)
{
    for (const struct row *row = sheet ? sheet->rows[file] : NULL; row; row = row->next)
        if (!row->channel || row->channel == channel)
            return row->given;
    return (struct sheet_row){.start_time_s = NAN};
}

char *sheet_animal_of(const char *metadata)
{
    cJSON *keys = cJSON_Parse(metadata);
    const char *name = json_text(keys, json_text(keys, "animal") ? "animal" : "animal_id");
    char *animal = memory_text(name ? name : "");
    cJSON_Delete(keys);
    for (char *letter = animal; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return animal;
}
