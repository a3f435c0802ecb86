#include "daemon/store/progress.h"

#include "daemon/system/log.h"
#include "proto/correction.h"

#include <math.h>
#include <stdlib.h>

#define UNFINISHED_SQL "SELECT value FROM meta, store_kind WHERE key = 'unfinished' AND NOT is_live"

void transaction_note_files_done(struct transaction *transaction, size_t n_done, size_t n_files)
{
    transaction_add(transaction,
                    "REPLACE INTO meta (key, value) VALUES ('unfinished', ? || ' of ' || ?), "
                    "  ('done_seq', (SELECT coalesce(max(seq), 0) FROM events)), "
                    "  ('done_recording', (SELECT coalesce(max(recording), 0) FROM recordings))",
                    VALUES(WHOLE(n_done), WHOLE(n_files)));
}

void transaction_note_files(struct transaction *transaction, const char *paths)
{
    transaction_add(transaction, "REPLACE INTO meta (key, value) VALUES ('files', ?)",
                    VALUES(TEXT(paths)));
}

void stored_waiting_files(struct database *database, void (*visit)(void *user, const char *path),
                          void *user)
{
    sqlite3_stmt *rows =
        database_query(database,
                       "SELECT value FROM json_each((SELECT value FROM meta WHERE key = 'files')) "
                       "WHERE key >= CAST((" UNFINISHED_SQL ") AS INTEGER)",
                       NO_VALUES);
    while (database_row(database, rows))
        visit(user, row_text(rows, 0));
}

#define PARTIAL_SQL "recording > (SELECT value FROM meta WHERE key = 'done_recording')"
#define PARTIAL_CALLS_SQL "SELECT call FROM calls WHERE " PARTIAL_SQL
#define PARTIAL_EVENT_SQL "seq > (SELECT value FROM meta WHERE key = 'done_seq')"

uint64_t stored_last_whole_call(struct database *database)
{
    double first =
        database_number(database, "SELECT min(call) FROM calls WHERE " PARTIAL_SQL, NO_VALUES);
    return isnan(first) ? UINT64_MAX : (uint64_t)first - 1;
}

struct stored_recordings stored_whole_recordings(struct database *database)
{
    size_t count = database_whole(
        database, "SELECT count(*) FROM recordings WHERE (" PARTIAL_SQL ") IS NOT 1", NO_VALUES);
    return stored_recordings(database, NULL, 0, count);
}

/* The store's own trigger gives each new recording such an identity for the time being. */
#define UNIDENTIFIED_SQL "audio = 'opening ' || recording"

void transaction_inherit_audio(struct transaction *transaction,
                               const struct stored_recording *earlier)
{
    transaction_add(
        transaction,
        "UPDATE OR IGNORE recordings SET audio = ? WHERE " PARTIAL_SQL "  AND " UNIDENTIFIED_SQL
        " AND rate_hz = ? "
        "  AND coalesce(channel_bits, 1 << (channel - 1)) & ?",
        VALUES(TEXT(earlier->audio), WHOLE(earlier->rate_hz), WHOLE(earlier->channels)));
}

void transaction_inherit_source(struct transaction *transaction,
                                const struct stored_recording *earlier)
{
    transaction_add(transaction, "UPDATE recordings SET source = ? WHERE " PARTIAL_SQL,
                    VALUES(TEXT(earlier->source)));
}

void transaction_identify_audio(struct transaction *transaction, const char *hash,
                                const char *stamp, struct sync_config sync, bool is_copy)
{
    transaction_add(transaction,
                    "UPDATE recordings SET hash = ?, stamp = ?, sync_channel = ?, sync_bit = ? "
                    "WHERE " PARTIAL_SQL,
                    VALUES(TEXT(hash), TEXT(stamp), ID(sync.channel), ID(sync.in_lowest_bit)));
    /* A recording whose plain identity is taken gets its path added. */
    for (int has_path = is_copy; has_path <= 1; has_path++)
        transaction_add(
            transaction,
            "UPDATE OR IGNORE recordings "
            "SET audio = printf('%s %d %d', hash, rate_hz, channel) || iif(?, ' ' || path, '') "
            "WHERE " PARTIAL_SQL " AND " UNIDENTIFIED_SQL,
            VALUES(WHOLE(has_path)));
}

void stored_copies(struct database *database, uint64_t after_recording,
                   void (*visit)(const char *source, const char *original))
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT DISTINCT source, (SELECT source FROM recordings WHERE hash = own.hash "
        "    AND recording < own.recording AND path <> own.path ORDER BY recording) AS original "
        "FROM recordings AS own WHERE recording > ? AND original NOT NULL",
        VALUES(WHOLE(after_recording)));
    while (database_row(database, rows))
        visit(row_text(rows, 0), row_text(rows, 1));
}

cJSON *stored_plan(struct database *database)
{
    cJSON *plan = cJSON_CreateObject();
    sqlite3_stmt *rows =
        database_query(database, "SELECT key, value FROM plan ORDER BY rowid", NO_VALUES);
    while (database_row(database, rows))
        cJSON_AddStringToObject(plan, row_text(rows, 0), row_text(rows, 1));
    return plan;
}

void transaction_set_plan(struct transaction *transaction, const cJSON *plan)
{
    transaction_add(transaction, "DELETE FROM plan", NO_VALUES);
    const cJSON *item;
    cJSON_ArrayForEach (item, plan)
        transaction_add(transaction, "INSERT INTO plan (key, value) VALUES (?, ?)",
                        VALUES(TEXT(item->string), TEXT(item->valuestring)));
}

#define PARTIAL_AUDIO_SQL "audio IN (SELECT audio FROM recordings WHERE " PARTIAL_SQL ")"

void transaction_take_up(struct transaction *transaction)
{
    static const char *const statements[] = {
        "INSERT OR IGNORE INTO meta (key, value) "
        "SELECT 'was_finished', 1 WHERE NOT EXISTS (" UNFINISHED_SQL ")",
        "DELETE FROM effects WHERE " PARTIAL_AUDIO_SQL,
        "DELETE FROM changes WHERE " PARTIAL_AUDIO_SQL,
        "DELETE FROM examples WHERE call IN (" PARTIAL_CALLS_SQL ")",
        "DELETE FROM patches WHERE call IN (" PARTIAL_CALLS_SQL ")",
        "DELETE FROM checked WHERE " PARTIAL_SQL,
        "DELETE FROM calls WHERE " PARTIAL_SQL,
        "DELETE FROM listening WHERE " PARTIAL_SQL,
        "DELETE FROM sensitivity WHERE " PARTIAL_SQL,
        "DELETE FROM decisions WHERE " PARTIAL_SQL,
        "DELETE FROM pulses WHERE " PARTIAL_SQL,
        "DELETE FROM clocks WHERE " PARTIAL_SQL,
        "DELETE FROM marks WHERE " PARTIAL_SQL,
        "DELETE FROM recordings WHERE " PARTIAL_SQL,
        "DELETE FROM gaps WHERE " PARTIAL_EVENT_SQL,
        "DELETE FROM events WHERE type IN ('call', 'gap', 'interference', 'overheard', "
        "  'trigger', 'trigger_retract', "
        "'pulse') AND " PARTIAL_EVENT_SQL,
    };
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        transaction_add(transaction, statements[i], NO_VALUES);
}

void transaction_note_finished(struct transaction *transaction, size_t n_unread_files)
{
    transaction_add(transaction,
                    "DELETE FROM meta WHERE key IN ('unfinished', 'done_seq', 'done_recording', "
                    "'files')",
                    NO_VALUES);
    transaction_add(
        transaction,
        "REPLACE INTO meta (key, value) "
        "SELECT 'unread_files', max(?, total(value)) FROM meta WHERE key = 'unread_files'",
        VALUES(WHOLE(n_unread_files)));
}

bool stored_is_unfinished(struct database *database)
{
    return database_has_row(database, UNFINISHED_SQL, NO_VALUES);
}

bool stored_was_finished(struct database *database)
{
    /* A run that is killed as it makes its store has not yet noted that it is unfinished. */
    bool has_begun = database_has_row(
        database, "SELECT 1 FROM meta UNION ALL SELECT 1 FROM recordings", NO_VALUES);
    return (has_begun && !stored_is_unfinished(database)) ||
           database_has_row(database, "SELECT 1 FROM meta WHERE key = 'was_finished'", NO_VALUES);
}

bool stored_check_finished(struct database *database, const char *folder, struct error *error)
{
    char *done = database_text(database, UNFINISHED_SQL, NO_VALUES);
    if (done && !stored_was_finished(database) && !isnan(stored_merge_time_s(database)))
        error_write(error,
                    "%.300s is an unfinished merge. Unless it is still running, run the same merge "
                    "command again to finish it",
                    folder);
    else if (done)
        error_write(error,
                    "%.300s is unfinished: analyze has done only %.40s files. Unless it is still "
                    "running, run the same analyze command again to finish it",
                    folder, done);
    bool is_finished = !done;
    free(done);
    double n_unread =
        database_number(database, "SELECT value FROM meta WHERE key = 'unread_files'", NO_VALUES);
    if (n_unread > 0)
        log_warning("analyze could not read %.0f of the files of %s in full", n_unread, folder);
    return is_finished;
}

/* Whatever a user does changes this text. */
#define WORK_SQL                                                                                      \
    "json_array((SELECT json_array(count(*), total(undone * change)) FROM changes), "                 \
    "  (SELECT json_group_array(json_array(cage, name, from_time, to_time, metadata)) FROM trials), " \
    "  (SELECT json_array(count(*), total(time), total(length(text))) FROM marks), "                  \
    "  (SELECT json_array(count(*), total(clock_s), total(rate)) FROM clocks))"

void transaction_note_merge(struct transaction *transaction, double time_s)
{
    transaction_add(transaction, "REPLACE INTO meta (key, value) VALUES ('merge_time', ?)",
                    VALUES(REAL(time_s)));
}

void transaction_note_merged_work(struct transaction *transaction)
{
    transaction_add(transaction,
                    "REPLACE INTO meta (key, value) VALUES ('merged_work', " WORK_SQL ")",
                    NO_VALUES);
}

double stored_merge_time_s(struct database *database)
{
    return database_number(database, "SELECT value FROM meta WHERE key = 'merge_time'", NO_VALUES);
}

double stored_last_change_s(struct database *database)
{
    return database_number(database, "SELECT max(time) FROM changes WHERE NOT fixed", NO_VALUES);
}

bool stored_has_own_work(struct database *database)
{
    if (!isnan(stored_merge_time_s(database)) && !stored_was_finished(database))
        return stored_last_change_s(database) > stored_merge_time_s(database);
    return stored_has_users_work(database) &&
           !database_has_row(database,
                             "SELECT 1 FROM meta WHERE key = 'merged_work' AND value = " WORK_SQL,
                             NO_VALUES);
}

bool stored_has_users_work(struct database *database)
{
    return database_has_row(
        database,
        "SELECT 1 FROM trials UNION ALL SELECT 1 FROM marks UNION ALL SELECT 1 FROM clocks "
        "UNION ALL SELECT 1 FROM changes WHERE NOT fixed OR action <> '" IMPORT_ACTION "'",
        NO_VALUES);
}
