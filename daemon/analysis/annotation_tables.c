#include "daemon/analysis/annotation_tables.h"

#include "core/memory.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_TABLE_BYTES = 64 << 20,
    NO_RECORDING = -1,
};
/* Most calls are far shorter, and in milliseconds most are longer. */
static const double max_usual_call_s = 10;

const char *const annotation_endings[] = {".labels.csv",
                                          ".Table.1.selections.txt",
                                          ".selections.txt",
                                          "_annotations.csv",
                                          ".labels.txt",
                                          ".txt",
                                          NULL};

bool annotations_read(const char *path, size_t max_bytes, struct annotations *annotations,
                      struct error *error)
{
    *annotations = (struct annotations){0};
    size_t bytes;
    char *text = file_read(path, max_bytes, &bytes, error);
    bool valid = text && (annotations_parse(text, bytes, annotations, error) ||
                          error_prefix(error, "%s", path));
    free(text);
    return valid;
}

/* How many characters the two paths share at their ends, without their endings; 0 unless that
 * covers the whole name. */
static size_t shared_path_length(const char *table, const char *file)
{
    char *first =
        ending_length(table, annotation_endings)
            ? memory_format("%.*s", (int)(strlen(table) - ending_length(table, annotation_endings)),
                            table)
            : path_beside(table, "");
    char *second = path_beside(file, "");
    size_t a = strlen(first);
    size_t b = strlen(second);
    size_t shared = 0;
    if (strcasecmp(basename(first), basename(second)) == 0)
        while (shared < a && shared < b &&
               strncasecmp(first + a - shared - 1, second + b - shared - 1, 1) == 0)
            shared++;
    free(first);
    free(second);
    return shared;
}

/* Writes the index of the recording that is most like this path, or NO_RECORDING. */
static bool find_recording(const struct paths *recordings, const char *path, int *index,
                           struct error *error)
{
    size_t best = 0;
    bool is_tied = false;
    *index = NO_RECORDING;
    for (size_t i = 0; i < recordings->n; i++) {
        size_t own = shared_path_length(path, recordings->items[i]);
        is_tied = own > best ? false : is_tied || (own && own == best);
        if (own > best) {
            best = own;
            *index = (int)i;
        }
    }
    return !is_tied ||
           error_set(error,
                     "%s: several recordings have this name; keep each table beside its recording",
                     path);
}

/* A name without a folder means a file beside the table. The caller frees it. */
static char *path_of_named(const char *table, const char *name)
{
    int n_folder_bytes = strpbrk(name, "/\\") ? 0 : (int)(basename(table) - table);
    char *path = memory_format("%.*s%s", n_folder_bytes, table, name);
    for (char *backslash = path + n_folder_bytes; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    return path;
}

/* Rows that name one file are the table's own recording's, unless they name another of the run. */
static bool find_named(const struct annotation_tables *tables, const char *table, const char *name,
                       int own, bool is_only_name, int *index, struct error *error)
{
    char *path = path_of_named(table, name);
    bool is_own = !name[0] || (is_only_name && own != NO_RECORDING &&
                               shared_path_length(path, tables->recordings->items[own]));
    *index = own;
    bool is_clear = is_own || find_recording(tables->recordings, path, index, error);
    if (*index == NO_RECORDING && is_only_name)
        *index = own;
    free(path);
    return is_clear;
}

static void free_table(struct annotation_table *table)
{
    free(table->path);
    free(table->fault);
    annotations_free(&table->rows);
}

/* Takes over the rows. A recording's own table counts, and failing that the first that has it. */
static void give_rows(struct annotation_tables *tables, int index, struct annotation_table given)
{
    if (index == NO_RECORDING) {
        RESERVE(tables->items, tables->capacity, tables->n + 1);
        tables->items[tables->n++] = given;
        return;
    }
    struct annotation_table *table = &tables->items[index];
    bool is_taken = !table->path || given.is_own;
    free_table(is_taken ? table : &given);
    if (is_taken)
        *table = given;
}

/* The rows from `first` on that name one file. Their texts are moved, and not copied. */
static struct annotations take_one_file(struct annotations *all, size_t first)
{
    size_t n = 1;
    while (first + n < all->n && strcmp(all->items[first + n].file, all->items[first].file) == 0)
        n++;
    struct annotations part = {
        .items = memory_copy(all->items + first, n, sizeof *all->items), .n = n, .capacity = n};
    memset(all->items + first, 0, n * sizeof *all->items);
    return part;
}

static bool add_table(struct annotation_tables *tables, const char *path, int own,
                      struct error *error)
{
    struct annotations all;
    bool is_well = annotations_read(path, MAX_TABLE_BYTES, &all, error);
    if (all.n_points)
        log_warning("%s: %zu of its rows are left out, for marking a moment and no call", path,
                    all.n_points);
    if (own != NO_RECORDING || !all.n)
        give_rows(tables, own,
                  (struct annotation_table){.path = memory_text(path), .is_own = true});
    for (size_t first = 0; is_well && first < all.n;) {
        struct annotations part = take_one_file(&all, first);
        first += part.n;
        int index;
        is_well = find_named(tables, path, part.items[0].file, own, part.n == all.n, &index, error);
        give_rows(tables, is_well ? index : NO_RECORDING,
                  (struct annotation_table){
                      .path = memory_text(path), .is_own = index == own, .rows = part});
    }
    annotations_free(&all);
    return is_well;
}

static struct annotation_tables no_tables(const struct paths *recordings)
{
    return (struct annotation_tables){.recordings = recordings,
                                      .items = NEW_ARRAY(struct annotation_table, recordings->n),
                                      .n = recordings->n,
                                      .capacity = recordings->n};
}

struct annotation_tables annotation_tables_beside(const struct paths *recordings)
{
    struct annotation_tables tables = no_tables(recordings);
    for (size_t i = 0; i < recordings->n; i++)
        for (const char *const *ending = annotation_endings; *ending && !tables.items[i].is_own;
             ending++) {
            char *path = path_beside(recordings->items[i], *ending);
            struct error error;
            if (file_exists(path) && !add_table(&tables, path, (int)i, &error))
                tables.items[i].fault = memory_text(error.message);
            free(path);
        }
    return tables;
}

bool annotation_tables_named(struct annotation_tables *tables, const struct paths *recordings,
                             char *const *paths, size_t n_paths, struct error *error)
{
    *tables = no_tables(recordings);
    struct paths found = {0};
    bool is_well = true;
    for (size_t i = 0; is_well && i < n_paths; i++)
        is_well = paths_add(&found, paths[i], annotation_endings, error);
    for (size_t i = 0; is_well && i < found.n; i++) {
        const char *path = found.items[i];
        int own = 0;
        is_well =
            (found.n == 1 && recordings->n == 1) || find_recording(recordings, path, &own, error);
        if (is_well && own != NO_RECORDING && tables->items[own].is_own)
            is_well = error_set(error, "%s is a second table for %s", path, recordings->items[own]);
        /* A recorder leaves notes of its own beside its files, such as CONFIG.TXT. */
        bool may_be_note =
            own == NO_RECORDING && ending_length(path, annotation_endings) == strlen(".txt");
        if (is_well && !add_table(tables, path, own, error) && (is_well = may_be_note))
            log_info("%s is no table of any recording, and is passed over", path);
    }
    paths_free(&found);
    return is_well;
}

void annotation_tables_free(struct annotation_tables *tables)
{
    for (size_t i = 0; i < tables->n; i++)
        free_table(&tables->items[i]);
    free(tables->items);
}

bool annotation_table_check(const struct annotation_table *table, double length_s,
                            struct error *error)
{
    if (table->fault)
        return error_set(error, "%s", table->fault);
    size_t n_long = 0;
    for (size_t i = 0; i < table->rows.n; i++) {
        const struct annotation *row = &table->rows.items[i];
        n_long += row->offset_s - row->onset_s > max_usual_call_s;
        if (row->onset_s >= length_s)
            return error_set(error,
                             "%.400s: the call at %g s lies beyond the recording's %g s; "
                             "are the times in seconds, and of this recording?",
                             table->path, row->onset_s, length_s);
    }
    return 2 * n_long <= table->rows.n ||
           error_set(error, "%.400s: most calls last over %g s; are the times in seconds?",
                     table->path, max_usual_call_s);
}
