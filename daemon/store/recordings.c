#include "daemon/store/recordings.h"

#include <stdlib.h>

void transaction_add_recording(struct transaction *transaction, const struct recording *recording)
{
    transaction_add(
        transaction,
        "INSERT INTO recordings (recording, cage, source, channel, rate_hz, preset, "
        "  dictionary, start_time, squeakd, settings, metadata, origin, "
        "  start_from, length_s, path, fingerprint, channel_bits, header_rate_hz, skips) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, coalesce(?, '{}'), ?, "
        "  ?, nullif(?, 0), ?, ?, ?, ?, ?)",
        VALUES(WHOLE(recording->id), TEXT(recording->cage), TEXT(recording->source),
               WHOLE(recording->channel), WHOLE(recording->rate_hz),
               TEXT(preset_names[recording->preset]), TEXT(recording->dictionary),
               REAL(recording->start_time_s), TEXT(recording->squeakd), TEXT(recording->settings),
               TEXT(recording->metadata), ID(recording->origin), TEXT(recording->start_from),
               REAL(recording->length_s), TEXT(recording->path), ID(recording->fingerprint),
               ID(channel_set_count(recording->channels) > 1 ? recording->channels : 0),
               ID(recording->header_rate_hz), TEXT(recording->skips)));
}

void transaction_add_listening(struct transaction *transaction, const struct listening *listening)
{
    transaction_add(transaction,
                    "REPLACE INTO listening (recording, from_s, to_s, from_time, to_time, shift_s) "
                    "VALUES (?, ?, ?, ?, ?, ?)",
                    VALUES(WHOLE(listening->recording), REAL(listening->from_s),
                           REAL(listening->to_s), REAL(listening->from_time_s),
                           REAL(listening->to_time_s), REAL(listening->shift_s)));
}

void transaction_add_sensitivity(struct transaction *transaction, const struct sensitivity *row)
{
    transaction_add(
        transaction,
        "REPLACE INTO sensitivity (recording, from_s, to_s, faintest_dbfs) VALUES (?, ?, ?, ?)",
        VALUES(WHOLE(row->recording), REAL(rounded(row->from_s, 3)), REAL(rounded(row->to_s, 3)),
               REAL(rounded(row->faintest_dbfs, 1))));
}

void transaction_add_gap(struct transaction *transaction, const struct gap *gap)
{
    transaction_set_event(transaction, saved_event_of_gap(gap));
    transaction_add(transaction,
                    "INSERT INTO gap_cuts (cage, from_time, to_time) "
                    "SELECT cage, ?, ? FROM folder_cages WHERE cage = ?",
                    VALUES(REAL(gap->from_time_s), REAL(gap->to_time_s), TEXT(gap->cage.name)));
    transaction_add(
        transaction,
        "INSERT INTO gaps (seq, cage, from_time, to_time, reason) VALUES (?, ?, ?, ?, ?)",
        VALUES(SEQ, TEXT(gap->cage.name), REAL(gap->from_time_s), REAL(gap->to_time_s),
               TEXT(gap->reason)));
}

void transaction_add_live_mark(struct transaction *transaction)
{
    transaction_add(transaction, "INSERT OR IGNORE INTO meta (key, value) VALUES ('live', 1)",
                    NO_VALUES);
}

bool stored_is_live(struct database *database)
{
    return database_number(database, "SELECT is_live FROM store_kind", NO_VALUES) == 1;
}

char *stored_latest_settings(struct database *database)
{
    return database_text(
        database,
        "SELECT settings FROM recordings WHERE origin IS NULL ORDER BY recording DESC LIMIT 1",
        NO_VALUES);
}

double stored_cage_until_s(struct database *database, const char *cage)
{
    return database_number(
        database,
        "SELECT max(time) FROM ("
        "  SELECT to_time AS time FROM listening WHERE recording = ("
        "    SELECT max(recording) FROM recordings JOIN listening USING (recording) "
        "    WHERE cage = ?1)"
        "  UNION ALL"
        "  SELECT * FROM (SELECT to_time FROM gaps WHERE cage = ?1 ORDER BY seq DESC LIMIT 1))",
        VALUES(TEXT(cage)));
}

double stored_gaps_s(struct database *database, uint64_t after_seq, const char *reason)
{
    return database_number(database,
                           "SELECT total(to_time - from_time) FROM gaps "
                           "WHERE coalesce(reason = ?, 1) AND seq > ?",
                           VALUES(TEXT(reason), WHOLE(after_seq)));
}

void stored_sources_without_calls(struct database *database, struct vocabulary *sources)
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT source FROM recordings EXCEPT "
        "SELECT source FROM recordings JOIN labelled_calls USING (recording) WHERE NOT rejected",
        NO_VALUES);
    while (database_row(database, rows))
        vocabulary_index(sources, row_text(rows, 0));
}

void stored_source_timelines(struct database *database,
                             void (*visit)(void *user, const char *source, const char *path,
                                           struct timeline timeline),
                             void *user)
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT source, path, max(coalesce(length_s, iif(EXISTS (SELECT * FROM gaps), 0, to_s), 0)), "
        "  " TIMELINE_COLUMNS " "
        "FROM recordings LEFT JOIN listening USING (recording) GROUP BY source",
        NO_VALUES);
    while (database_row(database, rows)) {
        struct timeline timeline = row_timeline(database, rows, 3);
        timeline.length_s = row_number(rows, 2);
        visit(user, row_text(rows, 0), row_text_or_null(rows, 1), timeline);
        free(timeline.skips);
    }
}

struct timeline row_timeline(struct database *database, sqlite3_stmt *row, int first_column)
{
    struct timeline timeline = {.rate_hz = (uint32_t)row_whole(row, first_column),
                                .header_rate_hz = (uint32_t)row_whole(row, first_column + 1)};
    if (!timeline_read_skips(&timeline, row_text_or_null(row, first_column + 2)))
        database_report_damage(database, "a recording's skips");
    return timeline;
}

enum preset row_preset(struct database *database, sqlite3_stmt *row, int column)
{
    return (enum preset)row_choice(database, row, column, preset_names, N_PRESETS);
}

char *stored_dictionary_of_animal(struct database *database, const char *animal)
{
    return database_text(database,
                         "SELECT dictionary FROM recordings "
                         "WHERE " ANIMAL_SQL " IS ? "
                         "LIMIT 1",
                         VALUES(TEXT(animal)));
}
