#include "daemon/store/stretches.h"

#include "core/numbers.h"
#include "daemon/store/recordings.h"

#include <stdio.h>
#include <stdlib.h>

#define RECORDINGS_SQL                                                                                   \
    "SELECT recording, cage, host, source, settings, metadata, "                                         \
    "  path, fingerprint, channel, rate_hz, preset, "                                                    \
    "  dictionary, start_time, "                                                                         \
    "  coalesce(length_s, (SELECT max(to_s) FROM listening WHERE recording = own.recording), 0), "       \
    "  (SELECT total(to_s - from_s) FROM checked WHERE recording = own.recording), "                     \
    "  channel_bits, iif(channel_bits, (SELECT best_channel FROM calls WHERE recording = own.recording " \
    "    AND from_cage IS NULL AND best_channel GROUP BY 1 ORDER BY count(*) DESC), NULL), "             \
    "  audio, hash, stamp, sync_channel, sync_bit, length_s NOT NULL, start_from IS 'modified' "         \
    "FROM recordings AS own LEFT JOIN remote_cages USING (cage) "

static struct stored_recording row_recording(struct database *database, sqlite3_stmt *row)
{
    struct stored_recording recording = {
        .id = row_whole(row, 0),
        .cage = cage_id_of(row_text(row, 1), row_text(row, 2)),
        .source = memory_text(row_text(row, 3)),
        .settings = memory_text(row_text(row, 4)),
        .metadata = memory_text(row_text(row, 5)),
        .path = row_text_or_null(row, 6) ? memory_text(row_text(row, 6)) : NULL,
        .fingerprint = row_whole(row, 7),
        .channel = sqlite3_column_int(row, 8),
        .rate_hz = (uint32_t)row_whole(row, 9),
        .preset = row_preset(database, row, 10),
        .start_time_s = row_number(row, 12),
        .length_s = row_number(row, 13),
        .checked_s = row_number(row, 14),
        .audio = memory_text(row_text(row, 17)),
        .hash = memory_text(row_text(row, 18)),
        .stamp = memory_text(row_text(row, 19)),
        .sync = {sqlite3_column_int(row, 20), sqlite3_column_int(row, 21)},
        .has_length = row_whole(row, 22),
        .has_guessed_start = row_whole(row, 23)};
    recording.channels = row_whole(row, 15) | channel_set_of(recording.channel);
    recording.best_channel = row_whole(row, 16) ? sqlite3_column_int(row, 16) : recording.channel;
    snprintf(recording.dictionary, sizeof recording.dictionary, "%s", row_text(row, 11));
    return recording;
}

struct stored_recordings stored_recordings(struct database *database, const char *cage,
                                           uint64_t after, size_t limit)
{
    struct stored_recordings all = {0};
    sqlite3_stmt *rows = database_query(
        database,
        RECORDINGS_SQL "WHERE coalesce(cage = ?, 1) AND recording > ? ORDER BY recording LIMIT ?",
        VALUES(TEXT(cage), WHOLE(after), WHOLE(limit)));
    while (database_row(database, rows)) {
        RESERVE(all.items, all.capacity, all.n + 1);
        all.items[all.n++] = row_recording(database, rows);
    }
    return all;
}

struct stored_recording stored_recording(struct database *database, uint64_t id)
{
    sqlite3_stmt *row =
        database_query(database, RECORDINGS_SQL "WHERE recording = ?", VALUES(WHOLE(id)));
    return database_row(database, row) ? row_recording(database, row)
                                       : (struct stored_recording){0};
}

void stored_recording_free(struct stored_recording *recording)
{
    free(recording->source);
    free(recording->settings);
    free(recording->metadata);
    free(recording->path);
    free(recording->audio);
    free(recording->hash);
    free(recording->stamp);
}

void stored_recordings_free(struct stored_recordings *recordings)
{
    for (size_t i = 0; i < recordings->n; i++)
        stored_recording_free(&recordings->items[i]);
    free(recordings->items);
}

void transaction_set_path(struct transaction *transaction, uint64_t recording, const char *path,
                          const char *stamp)
{
    transaction_add(
        transaction,
        "UPDATE recordings SET path = ?, stamp = iif(hash NOT NULL, ?, NULL) WHERE recording = ?",
        VALUES(TEXT(path), TEXT(stamp), WHOLE(recording)));
}

void transaction_set_cage(struct transaction *transaction, uint64_t recording, const char *cage)
{
    struct values values = VALUES(WHOLE(recording), TEXT(cage));
    transaction_add(
        transaction,
        "DELETE FROM watched WHERE cage IN (?2, (SELECT cage FROM recordings WHERE recording = ?1))",
        values);
    /* A file's gap begins where one of its stretches ends. */
    transaction_add(
        transaction,
        "UPDATE gaps SET cage = ?2 WHERE seq IN (SELECT min(seq) FROM recordings "
        "  JOIN listening USING (recording) JOIN gaps USING (cage) "
        "  WHERE recording = ?1 AND gaps.from_time = listening.to_time GROUP BY from_s)",
        values);
    transaction_add(transaction, "UPDATE marks SET cage = ?2 WHERE recording = ?1", values);
    transaction_add(transaction, "UPDATE decisions SET cage = ?2 WHERE recording = ?1", values);
    transaction_add(transaction, "UPDATE calls SET cage = ?2 WHERE recording = ?1", values);
    transaction_add(transaction, "UPDATE recordings SET cage = ?2 WHERE recording = ?1", values);
}

void transaction_set_metadata(struct transaction *transaction, uint64_t recording,
                              const char *metadata)
{
    transaction_add(transaction,
                    "UPDATE recordings SET metadata = json_patch(metadata, ?) WHERE recording = ?",
                    VALUES(TEXT(metadata), WHOLE(recording)));
}

void transaction_patch_settings(struct transaction *transaction, uint64_t recording,
                                const char *settings)
{
    transaction_add(transaction,
                    "UPDATE recordings SET settings = json_patch(settings, ?) WHERE recording = ?",
                    VALUES(TEXT(settings), WHOLE(recording)));
}

void transaction_set_dictionary(struct transaction *transaction, uint64_t recording, const char *id)
{
    struct values values = VALUES(WHOLE(recording), TEXT(id));
    transaction_add(transaction, "UPDATE recordings SET dictionary = ?2 WHERE recording = ?1",
                    values);
    transaction_add(transaction,
                    "UPDATE calls SET dictionary = ?2, announced_label = NULL, "
                    "  announced_version = NULL, learned_label = NULL, version = NULL, "
                    "  similarity = NULL, outlier = 0, user_label = NULL, spread_name = NULL "
                    "WHERE recording = ?1",
                    values);
}

void transaction_forget_corrections(struct transaction *transaction, uint64_t recording)
{
    transaction_add(transaction,
                    "UPDATE calls SET user_rejected = NULL, user_label = NULL, own_name = NULL, "
                    "  example_name = NULL, "
                    "  superseded = iif(drawn_contour IS NULL AND from_cage IS NULL, NULL, 1) "
                    "WHERE recording = ?",
                    VALUES(WHOLE(recording)));
}

static const char *const doubts[] = {"none", "faint", "outlier", "overlapped"};

/* Most false calls are within 10 dB of the noise. */
#define BOXES_SQL                                                                                  \
    "SELECT call, recording, onset_s, offset_s, min_hz, max_hz, label, name, "                     \
    "  name_from IN ('call', 'table'), rejected_for <> 'gap', corrected, example_name, "           \
    "  CASE WHEN " IS_SETTLED_SQL " THEN 0 "                                                       \
    "    WHEN snr_db < 10 THEN 1 WHEN outlier THEN 2 WHEN overlapped THEN 3 ELSE 0 END AS doubt, " \
    "  user_label, rat_class NOT NULL, shape IS '22_khz' "                                         \
    "FROM labelled_calls AS calls "
#define DOUBTFUL_SQL                                                                               \
    BOXES_SQL "WHERE doubt AND +cage = (SELECT cage FROM recordings WHERE recording = ?1) "

static struct call_box row_box(sqlite3_stmt *row)
{
    struct call_box box = {.call = row_whole(row, 0),
                           .recording = row_whole(row, 1),
                           .interval = {row_number(row, 2), row_number(row, 3)},
                           .low_hz = row_number(row, 4),
                           .high_hz = row_number(row, 5),
                           .label = sqlite3_column_int(row, 6),
                           .has_own_name = row_whole(row, 8),
                           .is_rejected = row_whole(row, 9),
                           .is_drawn = row_whole(row, 10),
                           .user_label = sqlite3_column_int(row, 13),
                           .is_of_rat = row_whole(row, 14),
                           .is_22_khz = row_whole(row, 15),
                           .doubt = row_whole(row, 12) ? doubts[row_whole(row, 12)] : NULL};
    snprintf(box.name, sizeof box.name, "%s", row_text(row, 7));
    snprintf(box.example_name, sizeof box.example_name, "%s", row_text(row, 11));
    return box;
}

static struct call_box first_box(struct database *database, const char *sql, struct values values)
{
    sqlite3_stmt *row = database_query(database, sql, values);
    return database_row(database, row) ? row_box(row) : (struct call_box){0};
}

struct call_boxes stored_boxes(struct database *database, uint64_t recording, struct interval span,
                               size_t limit)
{
    struct call_boxes boxes = {0};
    sqlite3_stmt *rows = database_query(
        database,
        BOXES_SQL "WHERE recording = ?1 AND onset_s > ?2 - " LONGEST_CALL_SQL
                  " AND onset_s < ?3 AND offset_s > ?2 "
                  "ORDER BY onset_s, call LIMIT ?4",
        VALUES(WHOLE(recording), REAL(span.onset_s), REAL(span.offset_s), WHOLE(limit)));
    while (database_row(database, rows)) {
        RESERVE(boxes.items, boxes.capacity, boxes.n + 1);
        boxes.items[boxes.n++] = row_box(rows);
    }
    return boxes;
}

struct call_box stored_box(struct database *database, uint64_t call)
{
    return first_box(database, BOXES_SQL "WHERE call = ?", VALUES(WHOLE(call)));
}

struct call_box stored_overheard_box(struct database *database, uint64_t call)
{
    sqlite3_stmt *row = database_query(
        database,
        "SELECT recording, onset_s, offset_s FROM calls WHERE call = ? AND from_cage NOT NULL "
        "AND superseded",
        VALUES(WHOLE(call)));
    return database_row(database, row)
               ? (struct call_box){.call = call,
                                   .recording = row_whole(row, 0),
                                   .interval = {row_number(row, 1), row_number(row, 2)}}
               : (struct call_box){0};
}

struct call_box stored_doubtful_box(struct database *database, uint64_t recording, double at_s,
                                    bool backwards)
{
    return first_box(database,
                     backwards ? DOUBTFUL_SQL
                         "AND (recording, onset_s) < (?1, ?2) ORDER BY recording DESC, onset_s DESC"
                               : DOUBTFUL_SQL
                         "AND (recording, onset_s) > (?1, ?2) ORDER BY recording, onset_s",
                     VALUES(WHOLE(recording), REAL(at_s)));
}

void stored_call_counts(struct database *database, uint64_t recording, struct interval span,
                        float *counts, size_t n_counts)
{
    sqlite3_stmt *rows =
        database_query(database,
                       "SELECT (onset_s - ?2) / (?3 - ?2) FROM labelled_calls "
                       "WHERE recording = ?1 AND onset_s >= ?2 AND onset_s < ?3 AND NOT rejected",
                       VALUES(WHOLE(recording), REAL(span.onset_s), REAL(span.offset_s)));
    memset(counts, 0, n_counts * sizeof *counts);
    while (database_row(database, rows))
        counts[size_min((size_t)(row_number(rows, 0) * (double)n_counts), n_counts - 1)]++;
}

static struct intervals read_intervals(struct database *database, const char *sql,
                                       struct values values)
{
    struct intervals intervals = {0};
    for (sqlite3_stmt *rows = database_query(database, sql, values); database_row(database, rows);)
        intervals_extend(&intervals, (struct interval){row_number(rows, 0), row_number(rows, 1)});
    return intervals;
}

#define STRETCHES_SQL(table)                                                                       \
    "SELECT from_s, to_s FROM " table                                                              \
    " WHERE recording = ? AND to_s > ? AND from_s < ? ORDER BY from_s"

struct intervals stored_checked(struct database *database, uint64_t recording, struct interval span)
{
    return read_intervals(database, STRETCHES_SQL("checked"),
                          VALUES(WHOLE(recording), REAL(span.onset_s), REAL(span.offset_s)));
}

struct intervals stored_listened(struct database *database, uint64_t recording,
                                 struct interval span)
{
    return read_intervals(database, STRETCHES_SQL("listening"),
                          VALUES(WHOLE(recording), REAL(span.onset_s), REAL(span.offset_s)));
}

struct intervals stored_unchecked(struct database *database, uint64_t recording)
{
    struct interval whole = {0, INFINITY};
    struct intervals unchecked = stored_listened(database, recording, whole);
    struct intervals checked = stored_checked(database, recording, whole);
    for (size_t i = 0; i < checked.n; i++)
        intervals_cover(&unchecked, checked.items[i], false);
    free(checked.items);
    return unchecked;
}

double stored_time_at_s(struct database *database, uint64_t recording, double at_s)
{
    return database_number(
        database, "SELECT " TIME_AT_SQL("?1", "?2") " FROM recordings WHERE recording = ?1",
        VALUES(WHOLE(recording), REAL(at_s)));
}
