#include "daemon/store/clip_sample.h"

#include "core/text.h"
#include "daemon/store/training_sets.h"

#include <stdio.h>

bool stored_call_stratum(struct database *database, uint64_t call, struct call_stratum *stratum)
{
    sqlite3_stmt *row = database_query(
        database,
        "SELECT json_array(calls.cage, channel, json_extract(metadata, '$.cage', '$.animal')), "
        "  coalesce(date(time, 'unixepoch', 'localtime'), recording), "
        "  CASE WHEN rejected THEN 'rejected' WHEN outlier THEN 'outlier' "
        "    ELSE coalesce(calls.dictionary || ' ' || label, shape) END, sort_time "
        "FROM labelled_calls AS calls JOIN recordings USING (recording) WHERE call = ?",
        VALUES(WHOLE(call)));
    bool is_found = database_row(database, row);
    if (is_found) {
        stratum->cage = text_hash(0, row_text(row, 0));
        stratum->cage_day = text_hash(stratum->cage, row_text(row, 1));
        stratum->cage_day_type = text_hash(text_hash(stratum->cage_day, " "), row_text(row, 2));
        stratum->time_s = row_number(row, 3);
    }
    sqlite3_reset(row);
    return is_found;
}

bool stored_clip_is_example(struct database *database, uint64_t call)
{
    return database_has_row(database, "SELECT 1 FROM notice_examples WHERE call = ?",
                            VALUES(WHOLE(call))) ||
           stored_is_example(database, call);
}

uint64_t stored_highest_call(struct database *database)
{
    return database_whole(database, "SELECT max(call) FROM calls", NO_VALUES);
}

#define PLACES_SQL                                                                                 \
    "SELECT call, round(onset_s * rate_hz), round(offset_s * rate_hz), "                           \
    "  recording, coalesce(best_channel, channel) FROM calls JOIN recordings USING (recording) "

static struct call_frames row_frames(sqlite3_stmt *row)
{
    return (struct call_frames){row_whole(row, 0), row_whole(row, 1), row_whole(row, 2)};
}

bool stored_call_place(struct database *database, uint64_t call, struct call_place *found)
{
    sqlite3_stmt *row = database_query(database, PLACES_SQL "WHERE call = ?", VALUES(WHOLE(call)));
    bool is_found = database_row(database, row);
    if (is_found)
        *found =
            (struct call_place){row_whole(row, 3), sqlite3_column_int(row, 4), row_frames(row)};
    return is_found;
}

struct call_frames *stored_call_frames(struct database *database, uint64_t recording, int channel,
                                       size_t *count)
{
    sqlite3_stmt *rows = database_query(
        database,
        PLACES_SQL
        "WHERE recording = ? AND coalesce(best_channel, channel) = ? AND superseded IS NULL "
        "ORDER BY onset_s",
        VALUES(WHOLE(recording), WHOLE(channel)));
    struct call_frames *calls = NULL;
    size_t capacity = 0;
    for (*count = 0; database_row(database, rows); ++*count) {
        RESERVE(calls, capacity, *count + 1);
        calls[*count] = row_frames(rows);
    }
    return calls;
}

/* A cage is out of use once another has been listened to for a day since. Time by the clock would
 * not do, since after a long stop every cage would seem so until it had been heard again. */
struct cage_pace *stored_cage_paces(struct database *database, double since_s, size_t *count)
{
    sqlite3_stmt *rows = database_query(
        database,
        "WITH stretches AS MATERIALIZED ("
        "  SELECT cage, origin, rate_hz, max(from_time, ?1) AS from_time, to_time "
        "  FROM listening CROSS JOIN recordings USING (recording) WHERE to_time > ?1), "
        "counted_back AS ("
        "  SELECT from_time, sum(to_time - from_time) "
        "    OVER (PARTITION BY cage ORDER BY to_time DESC) AS listened_s FROM stretches), "
        "cages AS MATERIALIZED ("
        "  SELECT cage, max(origin) IS NULL AS is_own, max(rate_hz) AS rate_hz, "
        "    min(from_time) AS began, max(to_time) AS ended, "
        "    sum(to_time - from_time) AS listened_s "
        "  FROM stretches GROUP BY cage HAVING ended >= coalesce(("
        "    SELECT max(from_time + listened_s - 86400) FROM counted_back "
        "    WHERE listened_s >= 86400), ?1)), "
        "stops AS MATERIALIZED ("
        "  SELECT * FROM gaps WHERE to_time > ?1 AND reason IN ('down', 'reconfigured')) "
        "SELECT cage, is_own, rate_hz, max(listened_s, ended - began - ("
        "    SELECT total(max(0, min(to_time, ended) - max(from_time, began))) "
        "    FROM stops WHERE cage = cages.cage)), listened_s, "
        "  (SELECT count(*) FROM calls WHERE cage = cages.cage AND time >= ?1), "
        "  (SELECT coalesce(1e3 * avg(offset_s - onset_s), 0) FROM ("
        "    SELECT onset_s, offset_s FROM calls WHERE cage = cages.cage AND time >= ?1 "
        "    ORDER BY time DESC LIMIT 500)) "
        "FROM cages",
        VALUES(REAL(since_s)));
    struct cage_pace *paces = NULL;
    size_t capacity = 0;
    for (*count = 0; database_row(database, rows); ++*count) {
        RESERVE(paces, capacity, *count + 1);
        struct cage_pace *pace = &paces[*count];
        *pace = (struct cage_pace){.is_own = row_whole(rows, 1),
                                   .rate_hz = row_number(rows, 2),
                                   .run_s = row_number(rows, 3),
                                   .listened_s = row_number(rows, 4),
                                   .n_calls = row_number(rows, 5),
                                   .duration_ms = row_number(rows, 6)};
        snprintf(pace->cage, sizeof pace->cage, "%s", row_text(rows, 0));
    }
    return paces;
}

double stored_mb_per_event(struct database *database)
{
    return database_number(database,
                           "SELECT 1e-6 * page_count * page_size "
                           "  / (SELECT coalesce(max(seq), 1) FROM events) "
                           "FROM pragma_page_count, pragma_page_size",
                           NO_VALUES);
}
