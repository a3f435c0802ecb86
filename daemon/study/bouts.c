#include "daemon/study/bouts.h"

#include "core/dictionary/dictionary.h"
#include "core/numbers.h"
#include "core/stats/motif.h"
#include "core/stats/rarefaction.h"
#include "daemon/study/batches.h"
#include "daemon/study/rarefied.h"

#include <stdlib.h>

enum {
    MAX_VARIANTS = 10,
};

/* A run of calls as two texts: their labels, and their names where they have any. */
struct spelling {
    sqlite3_str *types, *names;
    bool has_name;
};

static struct spelling spelling_start(void)
{
    return (struct spelling){sqlite3_str_new(NULL), sqlite3_str_new(NULL), false};
}

static void spell(sqlite3_str *text, int label, const char *name)
{
    sqlite3_str_appendall(text, sqlite3_str_length(text) ? " " : "");
    if (name)
        sqlite3_str_appendall(text, name);
    else if (label > 0)
        sqlite3_str_appendf(text, "%d", label);
    else
        sqlite3_str_appendall(text, label == OUTLIER_LABEL ? "outlier" : "?");
}

static void spelling_add(struct spelling *spelling, int label, const char *name)
{
    spell(spelling->types, label, NULL);
    spell(spelling->names, label, name);
    spelling->has_name |= name != NULL;
}

static struct value spelled_names(const struct spelling *spelling)
{
    return TEXT(spelling->has_name ? sqlite3_str_value(spelling->names) : NULL);
}

static void spelling_free(struct spelling *spelling)
{
    sqlite3_free(sqlite3_str_finish(spelling->types));
    sqlite3_free(sqlite3_str_finish(spelling->names));
}

/* The song of one animal in one group, as motif.h takes it. */
struct song {
    uint64_t first_bout;
    int *labels;
    size_t n, capacity;
};

/* A repeated type is written once. */
static void song_add(struct song *song, int label)
{
    RESERVE(song->labels, song->capacity, song->n + 1);
    if (!song->n || song->labels[song->n - 1] != label)
        song->labels[song->n++] = label;
}

/* `song` is NULL for a bout that is not song. */
static void describe_bout(struct database *database, uint64_t bout, struct song *song)
{
    struct spelling spelling = spelling_start();
    sqlite3_stmt *rows = database_query(
        database, "SELECT label, any_name FROM chosen_calls WHERE bout = ? ORDER BY onset_s",
        VALUES(WHOLE(bout)));
    while (database_row(database, rows)) {
        spelling_add(&spelling, sqlite3_column_int(rows, 0), row_text_or_null(rows, 1));
        if (song)
            song_add(song, sqlite3_column_int(rows, 0));
    }
    if (song)
        song_add(song, NO_LABEL);
    database_run(
        database, "UPDATE bouts SET types = ?, names = ? WHERE bout = ?",
        VALUES(TEXT(sqlite3_str_value(spelling.types)), spelled_names(&spelling), WHOLE(bout)));
    spelling_free(&spelling);
}

static void save_motif(struct database *database, uint64_t bout, const char *kind,
                       struct type_run run, double n_renditions)
{
    struct spelling spelling = spelling_start();
    for (size_t i = 0; i < run.n_types; i++) {
        char *name = database_text(database,
                                   "SELECT name FROM used_types JOIN bouts USING (dictionary) "
                                   "WHERE bout = ? AND label = ?",
                                   VALUES(WHOLE(bout), WHOLE(run.types[i])));
        spelling_add(&spelling, run.types[i], name);
        free(name);
    }
    database_run(
        database,
        "INSERT INTO motifs (\"group\", animal, dictionary, kind, types, names, count, share) "
        "SELECT \"group\", animal, dictionary, ?, ?, ?, ?, round(?, 3) FROM bouts WHERE bout = ?",
        VALUES(TEXT(kind), TEXT(sqlite3_str_value(spelling.types)), spelled_names(&spelling),
               WHOLE(run.count), REAL((double)run.count / n_renditions), WHOLE(bout)));
    spelling_free(&spelling);
}

static void save_motifs(struct database *database, const struct song *song)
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
}

static void save_motif_shares(struct database *database, const struct song *songs, size_t n_songs)
{
    size_t length = 0;
    for (size_t i = 0; i < n_songs; i++)
        length = rarefaction_length(length, motif_count_syllables(songs[i].labels, songs[i].n),
                                    MIN_MOTIF_SHARE_SYLLABLES);
    for (size_t i = 0; i < n_songs; i++) {
        if (!songs[i].n)
            continue;
        double batch = database_number(database, "SELECT batch FROM batched_calls WHERE bout = ?",
                                       VALUES(WHOLE(songs[i].first_bout)));
        struct rarefied_sample sample = {.batch = (size_t)fmax(batch, 0),
                                         .n_items =
                                             motif_count_syllables(songs[i].labels, songs[i].n),
                                         .run_length = length};
        rarefied_save(database, sample, "motif_share",
                      motif_share(songs[i].labels, songs[i].n, length));
    }
}

void bouts_describe(struct database *database)
{
    struct song *songs = NULL;
    size_t n_songs = 0;
    size_t capacity = 0;
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT bout, is_song, min(bout) OVER (PARTITION BY \"group\", animal, dictionary) "
        "FROM bouts ORDER BY 3, bout",
        NO_VALUES);
    while (database_row(database, rows)) {
        if (!n_songs || row_whole(rows, 2) != songs[n_songs - 1].first_bout) {
            RESERVE(songs, capacity, n_songs + 1);
            songs[n_songs++] = (struct song){.first_bout = row_whole(rows, 2)};
        }
        describe_bout(database, row_whole(rows, 0),
                      row_whole(rows, 1) ? &songs[n_songs - 1] : NULL);
    }
    save_motif_shares(database, songs, n_songs);
    for (size_t i = 0; i < n_songs; i++) {
        save_motifs(database, &songs[i]);
        free(songs[i].labels);
    }
    free(songs);
}
