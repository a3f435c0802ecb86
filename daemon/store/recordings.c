#include "daemon/store/recordings.h"

void transaction_add_recording(struct transaction *transaction, const struct recording *recording)
{
    transaction_add(
        transaction,
        "INSERT INTO recordings (recording, cage, source, channel, rate_hz, preset, "
        "  dictionary, start_time, squeakd, settings, metadata, origin, "
        "  start_from, length_s, path, fingerprint, channel_bits) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, coalesce(?, '{}'), ?, ?, nullif(?, 0), ?, ?, ?)",
        VALUES(WHOLE(recording->id), TEXT(recording->cage), TEXT(recording->source),
               WHOLE(recording->channel), WHOLE(recording->rate_hz),
               TEXT(preset_names[recording->preset]), TEXT(recording->dictionary),
               REAL(recording->start_time_s), TEXT(recording->squeakd), TEXT(recording->settings),
               TEXT(recording->metadata), ID(recording->origin), TEXT(recording->start_from),
               REAL(recording->length_s), TEXT(recording->path), ID(recording->fingerprint),
               ID(channel_set_count(recording->channels) > 1 ? recording->channels : 0)));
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

void transaction_add_gap(struct transaction *transaction, const struct gap *gap)
{
    transaction_set_event(transaction, saved_event_of_gap(gap));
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

void stored_sources_without_calls(struct database *database,
                                  void (*visit)(void *user, const char *source), void *user)
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT source FROM recordings EXCEPT "
        "SELECT source FROM recordings JOIN labelled_calls USING (recording) WHERE NOT rejected",
        NO_VALUES);
    while (database_row(database, rows))
        visit(user, row_text(rows, 0));
}

void stored_source_lengths(struct database *database,
                           void (*visit)(void *user, const char *source, const char *path,
                                         double length_s),
                           void *user)
{
    sqlite3_stmt *rows =
        database_query(database,
                       "SELECT source, max(coalesce(length_s, to_s)), path "
                       "FROM recordings JOIN listening USING (recording) "
                       "WHERE length_s NOT NULL OR NOT EXISTS (SELECT * FROM gaps) GROUP BY source",
                       NO_VALUES);
    while (database_row(database, rows))
        visit(user, row_text(rows, 0), row_text_or_null(rows, 2), row_number(rows, 1));
}

enum preset row_preset(struct database *database, sqlite3_stmt *row, int column)
{
    return (enum preset)row_choice(database, row, column, preset_names, N_PRESETS);
}

char *stored_dictionary_of_animal(struct database *database, const char *animal)
{
    return database_text(
        database,
        "SELECT dictionary FROM recordings "
        "WHERE nullif(lower(coalesce(metadata ->> 'animal', metadata ->> 'animal_id')), '') IS ? "
        "LIMIT 1",
        VALUES(TEXT(animal)));
}
