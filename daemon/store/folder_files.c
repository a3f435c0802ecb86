#include "daemon/store/folder_files.h"

#include <math.h>
#include <stdlib.h>

bool stored_has_taken_file(struct database *database, const char *cage,
                           const struct file_version *version)
{
    return database_has_row(
        database,
        "SELECT 1 FROM folder_files JOIN folder_recordings USING (recording) "
        "WHERE cage = ? AND path = ? AND bytes = ? AND modified_ns = ? AND is_done",
        VALUES(TEXT(cage), TEXT(version->path), WHOLE(version->bytes),
               WHOLE(version->modified_ns)));
}

struct taken_file stored_taken_file(struct database *database, const char *cage, const char *path,
                                    const struct file_content *content, double start_time_s,
                                    size_t n_passed)
{
    sqlite3_stmt *row = database_query(
        database,
        "SELECT recording, path, hash, settings, start_from, head, filled_frames, start_time, "
        "  from_s, is_done "
        "FROM ("
        "  SELECT recording FROM folder_files WHERE cage = ?1 AND path = ?2 "
        "  UNION SELECT recording FROM recordings WHERE hash = ?3 "
        "  UNION SELECT recording FROM folder_recordings WHERE head = ?4) "
        "CROSS JOIN recordings USING (recording) CROSS JOIN folder_recordings USING (recording) "
        "WHERE cage = ?1 "
        "ORDER BY path = ?2 DESC, hash = ?3 DESC, abs(start_time - ?5), recording DESC "
        "LIMIT 1 OFFSET ?6",
        VALUES(TEXT(cage), TEXT(path), TEXT(content->hash), WHOLE(content->head),
               REAL(start_time_s), WHOLE(n_passed)));
    if (!database_row(database, row))
        return (struct taken_file){0};
    return (struct taken_file){.recording = row_whole(row, 0),
                               .path = memory_text(row_text(row, 1)),
                               .hash = memory_text(row_text(row, 2)),
                               .settings = memory_text(row_text(row, 3)),
                               .start_from = memory_text(row_text(row, 4)),
                               .head = row_whole(row, 5),
                               .filled_frames = row_whole(row, 6),
                               .start_time_s = row_number(row, 7),
                               .from_s = row_number(row, 8),
                               .is_done = row_whole(row, 9)};
}

void taken_file_free(struct taken_file *taken)
{
    free(taken->path);
    free(taken->hash);
    free(taken->settings);
    free(taken->start_from);
    *taken = (struct taken_file){0};
}

void transaction_add_taken_file(struct transaction *transaction, uint64_t recording,
                                const struct file_content *content, struct sync_config sync,
                                double from_s)
{
    transaction_add(transaction,
                    "UPDATE recordings SET hash = ?, stamp = ?, sync_channel = ?, sync_bit = ? "
                    "WHERE recording = ?",
                    VALUES(TEXT(content->hash), TEXT(content->stamp), ID(sync.channel),
                           ID(sync.in_lowest_bit), WHOLE(recording)));
    transaction_add(
        transaction,
        "INSERT INTO folder_recordings (recording, head, filled_frames, from_s, is_done) "
        "VALUES (?, ?, ?, ?, 0)",
        VALUES(WHOLE(recording), WHOLE(content->head), WHOLE(content->filled_frames),
               REAL(from_s)));
}

void transaction_update_taken_file(struct transaction *transaction, const struct taken_file *taken,
                                   const struct recording *row, const struct file_content *content)
{
    transaction_add(transaction,
                    "UPDATE recordings SET source = ?1, path = ?1, hash = ?, stamp = ?, "
                    "  fingerprint = ?, length_s = ?, skips = ? "
                    "WHERE hash = ? AND path = ? AND +cage = ?",
                    VALUES(TEXT(row->path), TEXT(content->hash), TEXT(content->stamp),
                           ID(row->fingerprint), REAL(row->length_s), TEXT(row->skips),
                           TEXT(taken->hash), TEXT(taken->path), TEXT(row->cage)));
    transaction_add(transaction,
                    "UPDATE folder_recordings SET filled_frames = ? WHERE recording = ?",
                    VALUES(WHOLE(content->filled_frames), WHOLE(taken->recording)));
}

void transaction_set_file_done(struct transaction *transaction, uint64_t recording, bool is_done)
{
    transaction_add(transaction, "UPDATE folder_recordings SET is_done = ? WHERE recording = ?",
                    VALUES(WHOLE(is_done), WHOLE(recording)));
}

void transaction_note_file_version(struct transaction *transaction, const char *cage,
                                   const struct file_version *version, uint64_t recording)
{
    transaction_add(transaction,
                    "REPLACE INTO folder_files (cage, path, bytes, modified_ns, recording) "
                    "VALUES (?, ?, ?, ?, ?)",
                    VALUES(TEXT(cage), TEXT(version->path), WHOLE(version->bytes),
                           WHOLE(version->modified_ns), WHOLE(recording)));
}

struct stored_sound *stored_sounds(struct database *database, uint64_t recording, size_t *count)
{
    struct stored_sound *sounds = NULL;
    size_t capacity = 0;
    sqlite3_stmt *rows =
        database_query(database,
                       "SELECT call, onset_s, offset_s, from_cage NOT NULL, interference "
                       "FROM calls WHERE recording = ? ORDER BY onset_s",
                       VALUES(WHOLE(recording)));
    for (*count = 0; database_row(database, rows);) {
        RESERVE(sounds, capacity, *count + 1);
        sounds[(*count)++] =
            (struct stored_sound){.call = row_whole(rows, 0),
                                  .interval = {row_number(rows, 1), row_number(rows, 2)},
                                  .is_overheard = row_whole(rows, 3),
                                  .is_interference = row_whole(rows, 4)};
    }
    return sounds;
}

void stored_last_stretch(struct database *database, uint64_t recording, struct listening *stretch)
{
    sqlite3_stmt *row = database_query(database,
                                       "SELECT from_s, to_s, from_time, to_time, shift_s "
                                       "FROM listening WHERE recording = ? ORDER BY from_s DESC",
                                       VALUES(WHOLE(recording)));
    if (database_row(database, row))
        *stretch = (struct listening){.recording = recording,
                                      .from_s = row_number(row, 0),
                                      .to_s = row_number(row, 1),
                                      .from_time_s = row_number(row, 2),
                                      .to_time_s = row_number(row, 3),
                                      .shift_s = row_number(row, 4)};
}

double stored_last_pulse_s(struct database *database, uint64_t recording)
{
    return database_number(database, "SELECT max(onset_s) FROM pulses WHERE recording = ?",
                           VALUES(WHOLE(recording)));
}

struct interval stored_cage_span(struct database *database, const char *cage)
{
    sqlite3_stmt *row = database_query(
        database,
        "SELECT min(from_time), max(to_time) FROM ("
        "  SELECT from_time, to_time FROM listening JOIN recordings USING (recording) "
        "  WHERE cage = ?1 "
        "  UNION ALL SELECT from_time, to_time FROM gaps WHERE cage = ?1)",
        VALUES(TEXT(cage)));
    return database_row(database, row) ? (struct interval){row_number(row, 0), row_number(row, 1)}
                                       : (struct interval){NAN, NAN};
}

double stored_last_file_length_s(struct database *database, const char *cage)
{
    return database_number(database,
                           "SELECT length_s FROM recordings WHERE recording = ("
                           "  SELECT max(recording) FROM folder_files WHERE cage = ?)",
                           VALUES(TEXT(cage)));
}
