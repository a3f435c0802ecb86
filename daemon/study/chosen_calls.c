#include "daemon/study/stages.h"

#include "core/vocabulary.h"
#include "daemon/store/patches.h"
#include "daemon/store/recordings.h"
#include "daemon/study/patch_sums.h"
#include "proto/json.h"

#include <stdlib.h>
#include <string.h>

/* A bout goes on through a playback of up to this length, such as a burst of noise in a song. */
static const double max_bridged_s = 1;

/* The columns of calls_sql. */
enum {
    ONSET_S = N_PATCH_COLUMNS_SQL,
    OFFSET_S,
    TIME,
    DICTIONARY,
    LABEL,
    ANY_NAME,
    SHAPE,
    JUMP_CLASS,
    BAND,
    VERSION,
    CORRECTED,
    CUT_SHORT,
    IS_WANTED,
    FIRST_MEASURE,
};

struct known_batch {
    size_t number;
    struct picture_sum *picture; /* shared by the batches of one day and type; may be NULL */
};

/* Finds batches by a text that joins the day and some columns of a call. */
struct known_batches {
    struct vocabulary keys;
    struct known_batch *items;
    size_t capacity;
};

struct reading {
    struct database *database;
    struct batches *batches;
    double bout_gap_ms;
    sqlite3_str *key;
    uint64_t n_bouts;

    /* The animal that is being read. */
    struct known_batches known, first_of_types;
    struct spectrum_sum spectra[N_PRESETS];

    /* The piece that is being read. */
    uint64_t piece;
    const char *day;
    enum preset preset;
    double playback_end_s; /* It is NaN unless the piece's stretch began as a playback ended. */

    /* The last call that was read. */
    double onset_s, offset_s; /* the second is NaN after a gap that ends a bout */
    double playback_s;        /* So much of the time since then was under playback. */
    double interval_ms;
    size_t batch;
    bool has_passed_over; /* A call since then was not asked for. */
};

/* Finds the entry for the row's columns from DICTIONARY to `last_column`, or adds an empty one. */
static struct known_batch *look_up(struct reading *self, struct known_batches *known,
                                   sqlite3_stmt *row, int last_column, bool *is_new)
{
    sqlite3_str_reset(self->key);
    sqlite3_str_appendall(self->key, self->day);
    for (int column = DICTIONARY; column <= last_column; column++) {
        sqlite3_str_appendchar(self->key, 1, '\n');
        sqlite3_str_appendall(self->key, row_text(row, column));
    }
    size_t n_before = known->keys.n;
    size_t index = (size_t)vocabulary_index(&known->keys, sqlite3_str_value(self->key));
    *is_new = index == n_before;
    RESERVE(known->items, known->capacity, known->keys.n);
    return &known->items[index];
}

static const struct known_batch *batch_of(struct reading *self, sqlite3_stmt *row)
{
    bool is_new;
    struct known_batch *own = look_up(self, &self->known, row, CUT_SHORT, &is_new);
    if (!is_new)
        return own;
    *own = (struct known_batch){.number = batches_begin(self->batches)};
    database_run(self->database,
                 "INSERT INTO batches (batch, \"group\", animal, day, dictionary, label, "
                 "any_name, shape, jump_class, band, version, corrected, cut_short) "
                 "SELECT ?, \"group\", animal, keys ->> 'day', ?, ?, ?, ?, ?, ?, ?, ?, ? "
                 "FROM chosen WHERE rowid = ?",
                 VALUES(WHOLE(own->number), TEXT(row_text(row, DICTIONARY)),
                        ID(sqlite3_column_int(row, LABEL)), TEXT(row_text(row, ANY_NAME)),
                        TEXT(row_text(row, SHAPE)), TEXT(row_text(row, JUMP_CLASS)),
                        TEXT(row_text(row, BAND)), ID(row_whole(row, VERSION)),
                        WHOLE(row_whole(row, CORRECTED)), WHOLE(row_whole(row, CUT_SHORT)),
                        WHOLE(self->piece)));
    if (!self->day[0] || !row_whole(row, LABEL))
        return own;
    struct known_batch *first = look_up(self, &self->first_of_types, row, LABEL, &is_new);
    if (is_new)
        *first = (struct known_batch){own->number, NEW(struct picture_sum)};
    own->picture = first->picture;
    return own;
}

/* The view labelled_calls has this interval too, but is slow to give it. So the view is asked only
 * for the first call of a piece, since the call before that one may not have been read. */
static double interval_ms(const struct reading *self, sqlite3_stmt *row, bool is_first)
{
    double onset_s = row_number(row, ONSET_S);
    if (is_first || self->has_passed_over)
        return database_number(self->database,
                               "SELECT interval_ms FROM labelled_calls WHERE call = ?",
                               VALUES(WHOLE(row_whole(row, 0))));
    return onset_s == self->onset_s ? self->interval_ms
                                    : fmax(0, rounded(1e3 * (onset_s - self->offset_s), 2));
}

static bool is_within_bout(const struct reading *self, double silence_s)
{
    return silence_s <= self->bout_gap_ms / 1e3 + 1e-9;
}

/* Returns how much silence was heard from the last call until this moment, or NaN. */
static double silence_until_s(const struct reading *self, double at_s)
{
    return at_s - self->offset_s - self->playback_s;
}

static void mark_bout_interrupted(const struct reading *self)
{
    database_run(self->database, "INSERT OR IGNORE INTO interrupted_bouts (bout) VALUES (?)",
                 VALUES(WHOLE(self->n_bouts)));
}

/* `playback_s` is the length of the gap, or NaN if it was not one of playback. */
static void pass_gap(struct reading *self, double end_s, double playback_s)
{
    if (is_within_bout(self, silence_until_s(self, end_s - playback_s)))
        mark_bout_interrupted(self);
    self->playback_end_s = isnan(playback_s) ? NAN : end_s;
    if (playback_s <= max_bridged_s)
        self->playback_s += playback_s;
    else
        self->offset_s = NAN;
}

static void read_call(struct reading *self, sqlite3_stmt *row, bool is_first)
{
    if (!row_whole(row, IS_WANTED)) {
        self->has_passed_over = true;
        return;
    }
    const struct known_batch *own = batch_of(self, row);
    double values[N_BATCH_COLUMNS];
    bool is_cut_short = row_whole(row, CUT_SHORT);
    for (int i = 0; i < N_BATCH_COLUMNS; i++)
        values[i] = is_cut_short ? NAN : row_number(row, FIRST_MEASURE + i);
    values[MEASURE_INTERVAL_MS] = self->interval_ms = interval_ms(self, row, is_first);

    self->onset_s = row_number(row, ONSET_S);
    bool is_in_bout = is_within_bout(self, silence_until_s(self, self->onset_s));
    /* A playback may have hidden a call, so the step across it is not known. */
    bool follows = is_in_bout && self->playback_s == 0 && !self->has_passed_over;
    self->has_passed_over = false;
    self->playback_s = 0;
    self->n_bouts += !is_in_bout;
    if (is_cut_short || is_within_bout(self, self->onset_s - self->playback_end_s))
        mark_bout_interrupted(self);
    /* A rat's 22 kHz call may outlast the calls that begin after it. */
    self->offset_s =
        fmax(row_number(row, OFFSET_S), self->preset == PRESET_RAT && follows ? self->offset_s : 0);
    size_t serial = batches_add_call(self->batches, own->number, follows, values);
    database_run(self->database,
                 "INSERT INTO batched_calls (call, serial, batch, previous_batch, piece, bout, "
                 "onset_s, offset_s, time, duration_ms) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 VALUES(WHOLE(row_whole(row, 0)), WHOLE(serial), WHOLE(own->number),
                        REAL(follows ? (double)self->batch : NAN), WHOLE(self->piece),
                        WHOLE(self->n_bouts), REAL(self->onset_s), REAL(row_number(row, OFFSET_S)),
                        REAL(row_number(row, TIME)),
                        REAL(row_number(row, FIRST_MEASURE + MEASURE_DURATION_MS))));
    self->batch = own->number;

    struct patch patch;
    if (is_cut_short || sqlite3_column_type(row, 3) == SQLITE_NULL ||
        !row_patch(self->database, row, &patch))
        return;
    spectrum_sum_add(&self->spectra[self->preset], &patch);
    if (own->picture)
        picture_sum_add(own->picture, &patch);
}

static void forget(struct known_batches *known)
{
    vocabulary_free(&known->keys);
    free(known->items);
    *known = (struct known_batches){0};
}

static void end_animal(struct reading *self)
{
    for (enum preset preset = 0; preset < N_PRESETS; preset++)
        spectrum_sum_save(&self->spectra[preset], preset, self->piece, self->database);
    memset(self->spectra, 0, sizeof self->spectra);
    for (size_t i = 0; i < self->first_of_types.keys.n; i++) {
        const struct known_batch *first = &self->first_of_types.items[i];
        picture_sum_save(first->picture, first->number, self->database);
        free(first->picture);
    }
    forget(&self->known);
    forget(&self->first_of_types);
    batches_close(self->batches);
}

/* An outlier is of no type, and so does not take its nearest type's name here. */
static char *calls_sql(const char *condition)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(
        sql,
        "SELECT " PATCH_COLUMNS_SQL ", onset_s, offset_s, sort_time, dictionary, "
        "iif(outlier AND label NOT NULL, %d, label), "
        "iif(outlier AND name_from = 'type', coalesce(given_name, spread_name), name), "
        "iif(cut_short, NULL, shape), iif(cut_short, NULL, jump_class), " BAND_SQL
        ", version, corrected, "
        "cut_short, %s",
        OUTLIER_LABEL, condition);
    for (size_t i = 0; i < N_MEASURES; i++)
        sqlite3_str_appendf(sql, ", %s",
                            i == MEASURE_INTERVAL_MS ? "NULL" : measure_formats[i].name);
    sqlite3_str_appendall(
        sql,
        ", similarity FROM labelled_calls AS calls LEFT JOIN patches USING (call) "
        "WHERE recording = ? AND onset_s >= ? AND onset_s < ? AND NOT rejected ORDER BY onset_s");
    char *text = memory_text(sqlite3_str_value(sql));
    sqlite3_free(sqlite3_str_finish(sql));
    return text;
}

void chosen_calls_read(struct study *study, struct batches *batches)
{
    struct database *database = study->database;
    const char *sql = study_keep_sql(study, calls_sql(study->call_condition));
    struct reading self = {.database = database,
                           .batches = batches,
                           .bout_gap_ms = study->selection.bout_gap_ms,
                           .key = sqlite3_str_new(NULL)};
    sqlite3_stmt *pieces = database_query(
        database,
        "SELECT chosen.rowid, recording, at_s, end_s, keys ->> 'day', preset, "
        "  lag(recording) OVER own IS NULL AS begins_animal, "
        "  (lag(recording) OVER own, lag(stretch) OVER own) IS NOT (recording, stretch) AS is_after_gap, "
        "  iif(lag(recording) OVER own = recording, at_s - lag(end_s) OVER own, NULL) AS skipped_s, "
        "  playback_s "
        "FROM chosen JOIN recordings USING (recording) "
        "WINDOW own AS (PARTITION BY \"group\", animal ORDER BY dictionary, recording, at_s) "
        "ORDER BY \"group\", animal, dictionary, recording, at_s",
        NO_VALUES);
    while (database_row(database, pieces)) {
        if (row_whole(pieces, 6))
            end_animal(&self);
        /* The selection may have left out more than the playback. */
        bool is_playback = fabs(row_number(pieces, 8) - row_number(pieces, 9)) < 0.05;
        if (row_whole(pieces, 7))
            pass_gap(&self, row_number(pieces, 2), is_playback ? row_number(pieces, 8) : NAN);
        self.piece = row_whole(pieces, 0);
        self.day = row_text(pieces, 4);
        self.preset = row_preset(database, pieces, 5);
        sqlite3_stmt *calls =
            database_query(database, sql,
                           VALUES(WHOLE(row_whole(pieces, 1)), REAL(row_number(pieces, 2)),
                                  REAL(row_number(pieces, 3))));
        for (bool is_first = true; database_row(database, calls); is_first = false)
            read_call(&self, calls, is_first);
    }
    end_animal(&self);
    sqlite3_free(sqlite3_str_finish(self.key));
    for (size_t i = 0; i < batches->n; i++)
        database_run(database, "UPDATE batches SET n = ?, last_serial = ? WHERE batch = ?",
                     VALUES(WHOLE(batches->items[i].n_calls), WHOLE(batches->items[i].last_serial),
                            WHOLE(i)));
}
