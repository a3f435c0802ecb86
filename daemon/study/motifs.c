#include "daemon/study/stages.h"

#include "core/numbers.h"
#include "core/stats/motif.h"
#include "core/stats/rarefaction.h"

#include <stdlib.h>

enum {
    MAX_VARIANTS = 10,
};

/* The song of one animal in one group and one dictionary, as motif.h takes it. */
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

static void song_add_bout(struct song *song, struct database *database, uint64_t bout)
{
    sqlite3_stmt *rows =
        database_query(database, "SELECT label FROM chosen_calls WHERE bout = ? ORDER BY onset_s",
                       VALUES(WHOLE(bout)));
    while (database_row(database, rows))
        song_add(song, sqlite3_column_int(rows, 0));
    song_add(song, NO_LABEL);
}

static void save_motifs(struct database *database, const struct song *song)
{
    size_t n_runs;
    struct type_run *runs = motif_find(song->labels, song->n, &n_runs);
    double n_renditions = 0;
    for (size_t i = 0; i < n_runs; i++)
        n_renditions += (double)runs[i].count;
    for (size_t i = 0; i < size_min(n_runs, 1 + MAX_VARIANTS); i++) {
        char *labels = json_finish(cJSON_CreateIntArray(runs[i].types, (int)runs[i].n_types));
        database_run(
            database,
            "INSERT INTO motifs (\"group\", animal, dictionary, kind, types, names, count, share) "
            "SELECT \"group\", animal, dictionary, ?, group_concat(word, ' '), "
            "  iif(count(name), group_concat(coalesce(name, word), ' '), NULL), ?, round(?, 3) "
            "FROM (SELECT \"group\", animal, bouts.dictionary, name, "
            "    iif(value < 0, 'outlier', value) AS word FROM bouts CROSS JOIN json_each(?) "
            "  LEFT JOIN used_types AS own ON own.dictionary = bouts.dictionary AND label = value "
            "  WHERE bout = ? ORDER BY key)",
            VALUES(TEXT(i ? "variant" : "motif"), WHOLE(runs[i].count),
                   REAL((double)runs[i].count / n_renditions), TEXT(labels),
                   WHOLE(song->first_bout)));
        free(labels);
    }
    free(runs);
}

static void save_motif_share(struct database *database, const struct song *song, size_t length)
{
    size_t batch = database_whole(database, "SELECT batch FROM batched_calls WHERE bout = ?",
                                  VALUES(WHOLE(song->first_bout)));
    struct rarefied_sample sample = {batch, motif_count_syllables(song->labels, song->n), length};
    rarefied_save(database, sample, "motif_share", motif_share(song->labels, song->n, length));
}

void motifs_compute(struct database *database)
{
    struct song *songs = NULL;
    size_t n_songs = 0;
    size_t capacity = 0;
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT bout, first_bout FROM (SELECT bout, is_song, "
        "    min(bout) OVER (PARTITION BY \"group\", animal, dictionary) AS first_bout FROM bouts) "
        "WHERE is_song AND bout NOT IN interrupted_bouts ORDER BY first_bout, bout",
        NO_VALUES);
    while (database_row(database, rows)) {
        if (!n_songs || row_whole(rows, 1) != songs[n_songs - 1].first_bout) {
            RESERVE(songs, capacity, n_songs + 1);
            songs[n_songs++] = (struct song){.first_bout = row_whole(rows, 1)};
        }
        song_add_bout(&songs[n_songs - 1], database, row_whole(rows, 0));
    }
    size_t length = 0;
    for (size_t i = 0; i < n_songs; i++)
        length = rarefaction_length(length, motif_count_syllables(songs[i].labels, songs[i].n),
                                    MIN_MOTIF_SHARE_SYLLABLES);
    for (size_t i = 0; i < n_songs; i++) {
        save_motif_share(database, &songs[i], length);
        save_motifs(database, &songs[i]);
        free(songs[i].labels);
    }
    free(songs);
}
