/* Counts the calls and the time listened in bins around each trigger's firings. In SQL that would
 * be a search for each bin of each firing, of which a study has millions. */
#include "daemon/study/stages.h"

#include "core/numbers.h"

#include <stdlib.h>
#include <string.h>

enum {
    N_SIDE_BINS = 20,
    N_BINS = 2 * N_SIDE_BINS,
};

/* What was heard of one animal in one recording. All the arrays rise. */
struct record {
    uint64_t recording;
    double *onsets_s;
    double *starts_s, *ends_s; /* These are of the pieces. */
    double *earlier_s;         /* So much was listened to before each piece. */
    size_t n_calls, n_pieces;
};

static void record_free(struct record *record)
{
    free(record->onsets_s);
    free(record->starts_s);
    free(record->ends_s);
    free(record->earlier_s);
}

#define OWN_PIECES_SQL "WHERE recording = ? AND animal = ? ORDER BY at_s"

static struct record record_read(struct database *database, uint64_t recording, const char *animal)
{
    struct record record = {recording};
    struct values own = VALUES(WHOLE(recording), TEXT(animal));
    record.onsets_s = database_numbers(
        database,
        "SELECT onset_s FROM chosen CROSS JOIN batched_calls ON piece = chosen.rowid " OWN_PIECES_SQL
        ", onset_s",
        own, &record.n_calls);
    size_t n_starts;
    record.starts_s =
        database_numbers(database, "SELECT at_s FROM chosen " OWN_PIECES_SQL, own, &n_starts);
    record.ends_s = database_numbers(database, "SELECT end_s FROM chosen " OWN_PIECES_SQL, own,
                                     &record.n_pieces);
    record.n_pieces = size_min(record.n_pieces, n_starts); /* The first query may have failed. */
    record.earlier_s = NEW_ARRAY(double, record.n_pieces + 1);
    for (size_t i = 0; i < record.n_pieces; i++)
        record.earlier_s[i + 1] = record.earlier_s[i] + record.ends_s[i] - record.starts_s[i];
    return record;
}

/* A moment in a record. It may only be moved forward. */
struct cursor {
    size_t n_calls, n_pieces; /* So many calls have begun before it, and so many pieces ended. */
    double listened_s;
};

/* `behind` is no later than `at_s`. It saves each cursor a walk from the start of the record. */
static void cursor_move(struct cursor *cursor, const struct cursor *behind,
                        const struct record *record, double at_s)
{
    cursor->n_calls = size_max(cursor->n_calls, behind->n_calls);
    cursor->n_pieces = size_max(cursor->n_pieces, behind->n_pieces);
    while (cursor->n_calls < record->n_calls && record->onsets_s[cursor->n_calls] < at_s)
        cursor->n_calls++;
    while (cursor->n_pieces < record->n_pieces && record->ends_s[cursor->n_pieces] <= at_s)
        cursor->n_pieces++;
    cursor->listened_s = record->earlier_s[cursor->n_pieces];
    if (cursor->n_pieces < record->n_pieces)
        cursor->listened_s += fmax(0, at_s - record->starts_s[cursor->n_pieces]);
}

/* The counts around one day's firings of one kind. */
struct response {
    uint64_t n_firings;
    double n_calls[N_BINS], listened_s[N_BINS];
};

struct counting {
    struct database *database;
    double bin_s, deaf_s;
    struct record record;
    struct cursor starts[N_BINS], ends[N_BINS];
};

/* `own_onset_s` is that of the call that was fired on, or NaN if it does not count. Each firing has
 * such a call, so it would only make a spike. */
static void add_firing(struct counting *self, struct response *response, double fired_s,
                       double own_onset_s)
{
    response->n_firings++;
    for (int bin = 0; bin < N_BINS; bin++) {
        double from_s = (bin - N_SIDE_BINS) * self->bin_s;
        double to_s = fired_s + (bin + 1 - N_SIDE_BINS) * self->bin_s;
        from_s = fired_s + (from_s < 0 ? from_s : fmax(from_s, self->deaf_s));
        if (from_s >= to_s)
            continue;
        struct cursor *start = &self->starts[bin], *end = &self->ends[bin];
        cursor_move(start, &self->starts[0], &self->record, from_s);
        cursor_move(end, start, &self->record, to_s);
        response->n_calls[bin] +=
            (double)(end->n_calls - start->n_calls) - (own_onset_s >= from_s && own_onset_s < to_s);
        response->listened_s[bin] += end->listened_s - start->listened_s;
    }
}

/* The columns of the firings' query. */
enum {
    RECORDING,
    FIRED_S,
    OWN_ONSET_S,
    TRIGGER_DAY,
    KIND,
    IS_LAST, /* The next firing is of another day, kind or recording. */
};

static void save_response(const struct counting *self, const struct response *response,
                          sqlite3_stmt *row)
{
    for (int bin = 0; bin < N_BINS; bin++)
        database_run(
            self->database,
            "INSERT INTO responses (trigger_day, kind, after_s, firings, calls, listened_s) "
            "VALUES (?, ?, round(?, 6), ?, ?, round(?, 6)) ON CONFLICT DO UPDATE SET "
            "  firings = firings + excluded.firings, calls = calls + excluded.calls, "
            "  listened_s = listened_s + excluded.listened_s",
            VALUES(WHOLE(row_whole(row, TRIGGER_DAY)), TEXT(row_text(row, KIND)),
                   REAL((bin + 0.5 - N_SIDE_BINS) * self->bin_s), WHOLE(response->n_firings),
                   REAL(response->n_calls[bin]), REAL(response->listened_s[bin])));
}

static void count_trigger(struct counting self, const char *animal, const char *trigger)
{
    sqlite3_stmt *rows = database_query(
        self.database,
        "SELECT recording, fired_s, onset_s, trigger_day, kind, "
        "  lead(fired_s) OVER (PARTITION BY recording, trigger_day, kind ORDER BY fired_s) IS NULL "
        "FROM renditions LEFT JOIN batched_calls ON call = final_call AND ("
        "  SELECT animal FROM batches WHERE batch = batched_calls.batch) = ?1 "
        "WHERE animal = ?1 AND trigger = ?2 AND kind NOT NULL "
        "ORDER BY recording, trigger_day, kind, fired_s, 6",
        VALUES(TEXT(animal), TEXT(trigger)));
    struct response response = {0};
    while (database_row(self.database, rows)) {
        if (!self.record.earlier_s || self.record.recording != row_whole(rows, RECORDING)) {
            record_free(&self.record);
            self.record = record_read(self.database, row_whole(rows, RECORDING), animal);
        }
        add_firing(&self, &response, row_number(rows, FIRED_S), row_number(rows, OWN_ONSET_S));
        if (!row_whole(rows, IS_LAST))
            continue;
        save_response(&self, &response, rows);
        response = (struct response){0};
        memset(self.starts, 0, sizeof self.starts);
        memset(self.ends, 0, sizeof self.ends);
    }
    record_free(&self.record);
}

void responses_compute(struct database *database, double window_s)
{
    sqlite3_stmt *rows =
        database_query(database, "SELECT animal, trigger, deaf_s FROM deaf_times", NO_VALUES);
    while (database_row(database, rows))
        count_trigger((struct counting){database, window_s / N_SIDE_BINS, row_number(rows, 2)},
                      row_text(rows, 0), row_text(rows, 1));
}
