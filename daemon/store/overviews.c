#include "daemon/store/overviews.h"

void stored_cage_summaries(struct database *database,
                           void (*visit)(void *user, const struct cage_summary *cage), void *user)
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT cage, preset, host, dictionary, "
        "  (SELECT count(*) FROM calls WHERE calls.cage = latest.cage) - ("
        "    SELECT count(*) FROM calls WHERE call IN (SELECT call FROM corrected_calls) "
        "      AND superseded AND from_cage IS NULL AND +calls.cage = latest.cage) - ("
        "    SELECT count(*) FROM calls WHERE from_cage NOT NULL AND superseded AND "
        "calls.cage = latest.cage), listened_s, first, last "
        "FROM ("
        "  SELECT max(recording) AS recording, sum(to_s - from_s) AS listened_s, "
        "    min(from_time) AS first, max(to_time) AS last "
        "  FROM listening JOIN recordings USING (recording) GROUP BY cage) "
        "JOIN recordings AS latest USING (recording) LEFT JOIN remote_cages USING (cage) "
        "ORDER BY cage",
        NO_VALUES);
    while (database_row(database, rows))
        visit(user, &(struct cage_summary){.cage = row_text(rows, 0),
                                           .preset = row_text(rows, 1),
                                           .host = row_text_or_null(rows, 2),
                                           .dictionary = row_text_or_null(rows, 3),
                                           .n_calls = row_whole(rows, 4),
                                           .listened_s = row_number(rows, 5),
                                           .from_time_s = row_number(rows, 6),
                                           .to_time_s = row_number(rows, 7)});
}

static sqlite3_stmt *query_bins(struct database *database, const char *sql,
                                const struct call_query *query)
{
    return database_query(
        database, sql,
        VALUES(TEXT(query->cage), REAL(query->from_s), REAL(query->to_s), WHOLE(ACTIVITY_BIN_S)));
}

void stored_activity_counts(struct database *database, const struct call_query *query,
                            void (*visit)(void *user, const struct activity_count *count),
                            void *user)
{
    sqlite3_stmt *rows =
        query_bins(database,
                   "SELECT CAST(time / ?4 AS INTEGER) * ?4, label, count(*) FROM labelled_calls "
                   "WHERE cage = ?1 AND time >= ?2 AND time < ?3 AND NOT rejected GROUP BY 1, 2",
                   query);
    while (database_row(database, rows))
        visit(user, &(struct activity_count){.bin_time_s = row_number(rows, 0),
                                             .label = sqlite3_column_int(rows, 1),
                                             .n_calls = row_whole(rows, 2)});
}

/* A stretch's seconds of audio are shared among the bins that its times cover. */
void stored_activity_listened(struct database *database, const struct call_query *query,
                              void (*visit)(void *user, const struct activity_listened *listened),
                              void *user)
{
    sqlite3_stmt *rows = query_bins(
        database,
        "WITH RECURSIVE parts(bin, first, last, audio_per_s) AS ("
        "  SELECT CAST(max(from_time, ?2) / ?4 AS INTEGER) * ?4, max(from_time, ?2), "
        "    min(to_time, ?3), (to_s - from_s) / (to_time - from_time) "
        "  FROM listening JOIN recordings USING (recording) "
        "  WHERE cage = ?1 AND min(to_time, ?3) > max(from_time, ?2) "
        "  UNION ALL "
        "  SELECT bin + ?4, bin + ?4, last, audio_per_s FROM parts WHERE bin + ?4 < last "
        "  LIMIT 1000000) "
        "SELECT bin, sum((min(last, bin + ?4) - first) * audio_per_s) FROM parts GROUP BY bin",
        query);
    while (database_row(database, rows))
        visit(user, &(struct activity_listened){row_number(rows, 0), row_number(rows, 1)});
}
