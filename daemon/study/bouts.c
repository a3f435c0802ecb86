#include "daemon/study/bouts.h"

#include "core/dictionary/dictionary.h"
#include "core/numbers.h"
#include "core/stats/motif.h"

#include <stdlib.h>

enum {
    MAX_VARIANTS = 10,
};

/* Calls spelled out, with spaces between: by label, and by name where they have one. */
struct spelling {
    sqlite3_str *types, *names;
    bool has_name;
};

static struct spelling spelling_start(void)
{
    return (struct spelling){sqlite3_str_new(NULL), sqlite3_str_new(NULL), false};
}

static void spelling_add(struct spelling *spelling, int label, const char *name)
{
    const char *space = sqlite3_str_length(spelling->types) ? " " : "";
    sqlite3_str_appendf(spelling->types, label ? "%s%d" : "%s?", space, label);
    if (name)
        sqlite3_str_appendf(spelling->names, "%s%s", space, name);
    else
        sqlite3_str_appendf(spelling->names, label ? "%s%d" : "%s?", space, label);
    spelling->has_name |= name != NULL;
}

/* `sql` takes the types, the names and the row. Frees the spelling. */
static void spelling_save(struct spelling *spelling, struct database *database, const char *sql,
                          uint64_t row)
{
    database_run(database, sql,
                 VALUES(TEXT(sqlite3_str_value(spelling->types)),
                        TEXT(spelling->has_name ? sqlite3_str_value(spelling->names) : NULL),
                        WHOLE(row)));
    sqlite3_free(sqlite3_str_finish(spelling->types));
    sqlite3_free(sqlite3_str_finish(spelling->names));
}

/* The song of one animal in one group, as motif.h takes it. */
struct song {
    uint64_t first_bout;
    int *labels;
    size_t n, capacity;
};

static void song_add(struct song *song, int label)
{
    RESERVE(song->labels, song->capacity, song->n + 1);
    if (!song->n || song->labels[song->n - 1] != label)
        song->labels[song->n++] = label;
}

static void describe_bout(struct database *database, uint64_t bout, struct song *song)
{
    struct spelling spelling = spelling_start();
    sqlite3_stmt *rows = database_query(
        database, "SELECT label, any_name FROM heard WHERE bout = ? ORDER BY onset_s",
        VALUES(WHOLE(bout)));
    while (database_row(database, rows)) {
        spelling_add(&spelling, sqlite3_column_int(rows, 0), row_text_or_null(rows, 1));
        if (song)
            song_add(song, sqlite3_column_int(rows, 0));
    }
    if (song)
        song_add(song, NO_LABEL);
    spelling_save(&spelling, database, "UPDATE bouts SET types = ?, names = ? WHERE bout = ?",
                  bout);
}

static void save_motif(struct database *database, uint64_t bout, const char *kind,
                       struct type_run run, double n_renditions)
{
    struct spelling spelling = spelling_start();
    for (size_t i = 0; i < run.n_types; i++) {
        char *name = database_text(
            database,
            "SELECT name FROM types_heard JOIN bouts USING (dictionary) WHERE bout = ? AND "
            "label = ?",
            VALUES(WHOLE(bout), WHOLE(run.types[i])));
        spelling_add(&spelling, run.types[i], name);
        free(name);
    }
    double row = database_number(
        database,
        "INSERT INTO motifs (\"group\", animal, dictionary, kind, count, share) "
        "SELECT \"group\", animal, dictionary, ?, ?, round(?, 3) FROM bouts WHERE bout = ? "
        "RETURNING rowid",
        VALUES(TEXT(kind), WHOLE(run.count), REAL((double)run.count / n_renditions), WHOLE(bout)));
    spelling_save(&spelling, database, "UPDATE motifs SET types = ?, names = ? WHERE rowid = ?",
                  (uint64_t)fmax(row, 0));
}

/* Empties the song. */
static void describe_song(struct database *database, struct song *song)
{
    if (!song->n)
        return;
    size_t n_runs;
    struct type_run *runs = motif_find(song->labels, song->n, &n_runs);
    double n_renditions = 0;
    for (size_t i = 0; i < n_runs; i++)
        n_renditions += (double)runs[i].count;
    for (size_t i = 0; i < size_min(n_runs, 1 + MAX_VARIANTS); i++)
        save_motif(database, song->first_bout, i ? "variant" : "motif", runs[i], n_renditions);
    free(runs);
    song->n = 0;
}

void bouts_describe(struct database *database)
{
    struct song song = {0};
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT bout, is_song, min(bout) OVER (PARTITION BY \"group\", animal, dictionary) "
        "FROM bouts ORDER BY bout",
        NO_VALUES);
    while (database_row(database, rows)) {
        if (row_whole(rows, 2) != song.first_bout)
            describe_song(database, &song);
        song.first_bout = row_whole(rows, 2);
        describe_bout(database, row_whole(rows, 0), row_whole(rows, 1) ? &song : NULL);
    }
    describe_song(database, &song);
    free(song.labels);
}
