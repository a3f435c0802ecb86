#include "daemon/store/overviews.h"

#include "core/numbers.h"

#include <stdlib.h>

/* A file whose start is a guess has no place in a cage's days. */
#define IS_DATED_SQL "(start_from IS NOT 'modified')"

/* The calls of a cage, between two times, that do not count. Reading all calls would take seconds
 * for each million, so the view is asked only about those that are marked, that lie outside the
 * stretches of listening, or whose dictionary has a rejected type. */
#define UNCOUNTED_SQL(cage, from, to)                                                              \
    "FROM ("                                                                                       \
    "  SELECT call, time FROM calls INDEXED BY set_apart_by_cage "                                 \
    "  WHERE cage = " cage " AND (superseded OR user_rejected OR interference) "                   \
    "  UNION SELECT call, time FROM ("                                                             \
    "    SELECT recording, to_s, lead(from_s, 1, 1e99) "                                           \
    "      OVER (PARTITION BY recording ORDER BY from_s) AS next_s FROM ("                         \
    "      SELECT recording, from_s, to_s FROM listening JOIN recordings USING (recording) "       \
    "      WHERE cage = " cage " "                                                                 \
    "      UNION ALL SELECT recording, -1, -1 FROM recordings WHERE cage = " cage ")) "            \
    "  CROSS JOIN calls USING (recording) WHERE onset_s >= to_s AND onset_s < next_s "             \
    "  UNION SELECT call, time FROM ("                                                             \
    "    SELECT 1 FROM recordings WHERE cage = " cage " "                                          \
    "    AND dictionary IN (SELECT dictionary FROM types WHERE rejected) LIMIT 1) "                \
    "  CROSS JOIN calls WHERE cage = " cage " AND time >= " from " AND time < " to " "             \
    "    AND (dictionary, coalesce(user_label, learned_label)) IN ("                               \
    "      SELECT dictionary, label FROM types WHERE rejected)) AS doubtful "                      \
    "WHERE time >= " from " AND time < " to " "                                                    \
    "  AND NOT EXISTS (SELECT * FROM labelled_calls WHERE call = doubtful.call AND NOT rejected)"

void stored_cage_names(struct database *database, struct vocabulary *names)
{
    sqlite3_stmt *rows =
        database_query(database, "SELECT DISTINCT cage FROM recordings ORDER BY cage", NO_VALUES);
    while (database_row(database, rows))
        vocabulary_index(names, row_text(rows, 0));
}

void stored_cage_summaries(struct database *database,
                           void (*visit)(void *user, const struct cage_summary *cage), void *user)
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT cage, preset, host, dictionary, "
        "  (SELECT count(*) FROM calls WHERE calls.cage = latest.cage) - (SELECT count(*) " UNCOUNTED_SQL(
            "latest.cage", "-1e99",
            "1e99") "), "
                    "  listened_s, first, last, has_guess "
                    "FROM ("
                    "  SELECT max(recording) AS recording, sum(to_s - from_s) AS listened_s, "
                    "    min(from_time) AS first, max(to_time) AS last, "
                    "    max(start_from IS 'modified') AS has_guess "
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
                                           .to_time_s = row_number(rows, 7),
                                           .has_guessed_times = row_whole(rows, 8)});
}

static sqlite3_stmt *query_bins(struct database *database, const char *sql,
                                const struct call_query *query)
{
    return database_query(
        database, sql,
        VALUES(TEXT(query->cage), REAL(query->from_s), REAL(query->to_s), WHOLE(QUARTER_S)));
}

void stored_activity_counts(struct database *database, const struct call_query *query,
                            void (*visit)(void *user, const struct activity_count *count),
                            void *user)
{
    sqlite3_stmt *rows = query_bins(
        database,
        "SELECT CAST(sort_time / ?4 AS INTEGER) * ?4, label, count(*) FROM labelled_calls "
        "WHERE cage = ?1 AND sort_time >= ?2 AND sort_time < ?3 AND NOT rejected "
        "GROUP BY 1, 2",
        query);
    while (database_row(database, rows))
        visit(user, &(struct activity_count){.bin_time_s = row_number(rows, 0),
                                             .label = sqlite3_column_int(rows, 1),
                                             .n_calls = row_whole(rows, 2)});
}

/* A stretch's seconds of audio are shared among the bins that its times cover. */
#define LISTENED_SQL(condition)                                                                    \
    "WITH RECURSIVE parts(bin, first, last, audio_per_s) AS ("                                     \
    "  SELECT CAST(max(from_time, ?2) / ?4 AS INTEGER) * ?4, max(from_time, ?2), "                 \
    "    min(to_time, ?3), (to_s - from_s) / (to_time - from_time) "                               \
    "  FROM listening JOIN recordings USING (recording) "                                          \
    "  WHERE cage = ?1 AND min(to_time, ?3) > max(from_time, ?2) AND " condition "  UNION ALL "    \
    "  SELECT bin + ?4, bin + ?4, last, audio_per_s FROM parts WHERE bin + ?4 < last "             \
    "  LIMIT 1000000) "                                                                            \
    "SELECT bin, sum((min(last, bin + ?4) - first) * audio_per_s) FROM parts GROUP BY bin"

void stored_activity_listened(struct database *database, const struct call_query *query,
                              void (*visit)(void *user, const struct activity_listened *listened),
                              void *user)
{
    sqlite3_stmt *rows = query_bins(database, LISTENED_SQL("1"), query);
    while (database_row(database, rows))
        visit(user, &(struct activity_listened){row_number(rows, 0), row_number(rows, 1)});
}

static struct tally *quarter_at(const struct quarters *quarters, double time_s)
{
    double index = floor((time_s - quarters->from_s) / QUARTER_S);
    return &quarters->items[(size_t)clamp(index, 0, (double)quarters->n - 1)];
}

struct quarters stored_quarters(struct database *database, const char *cage, double from_s,
                                double to_s)
{
    struct quarters quarters = {floor(from_s / QUARTER_S) * QUARTER_S};
    quarters.n = (size_t)fmax(1, ceil((to_s - quarters.from_s) / QUARTER_S));
    quarters.items = NEW_ARRAY(struct tally, quarters.n);
    struct values span = VALUES(TEXT(cage), REAL(from_s), REAL(to_s), WHOLE(QUARTER_S));
    /* One snapshot serves all the statements, or a call might be taken off without being added. */
    database_script(database, "SAVEPOINT quarters");
    sqlite3_stmt *rows =
        database_query(database,
                       "SELECT bin, seconds, (SELECT count(*) FROM calls "
                       "  WHERE cage = ?1 AND time >= max(bin, ?2) AND time < min(bin + ?4, ?3)) "
                       "FROM (WITH listened (bin, seconds) AS (" LISTENED_SQL(
                           IS_DATED_SQL) ") SELECT * FROM listened)",
                       span);
    bool has_calls = false;
    while (database_row(database, rows)) {
        *quarter_at(&quarters, row_number(rows, 0)) =
            (struct tally){row_number(rows, 2), row_number(rows, 1)};
        has_calls |= row_whole(rows, 2) > 0;
    }
    rows =
        !has_calls
            ? NULL
            : database_query(
                  database,
                  "SELECT CAST(time / ?4 AS INTEGER) * ?4, count(*) FROM ("
                  "  SELECT call, time " UNCOUNTED_SQL(
                      "?1", "?2",
                      "?3") "  UNION SELECT call, time FROM recordings CROSS JOIN calls USING (recording) "
                            "  WHERE recordings.cage = ?1 AND NOT " IS_DATED_SQL
                            " AND time >= ?2 AND time < ?3) GROUP BY 1",
                  span);
    while (rows && database_row(database, rows)) {
        struct tally *quarter = quarter_at(&quarters, row_number(rows, 0));
        quarter->n_calls = fmax(0, quarter->n_calls - row_number(rows, 1));
    }
    database_script(database, "RELEASE quarters");
    return quarters;
}

struct tally stored_tally(struct database *database, const char *cage, double from_s, double to_s)
{
    struct quarters quarters = stored_quarters(database, cage, from_s, to_s);
    struct tally sum = quarters_sum(&quarters, -INFINITY, INFINITY);
    free(quarters.items);
    return sum;
}

struct heard_cages stored_heard_cages(struct database *database, double now_s)
{
    sqlite3_stmt *rows = database_query(
        database,
        "WITH stretches AS NOT MATERIALIZED ("
        "  SELECT cage, recording, from_s, from_time, to_time FROM listening JOIN recordings USING (recording) "
        "  WHERE to_s > from_s AND " IS_DATED_SQL "), "
        "limits AS MATERIALIZED ("
        "  SELECT cage, iif(is_live, max(?, (SELECT to_time FROM stretches WHERE cage = own.cage "
        "    ORDER BY recording DESC, from_s DESC LIMIT 1)), 1e99) AS latest "
        "  FROM (SELECT DISTINCT cage FROM recordings) AS own, store_kind) "
        "SELECT cage, host, min(from_time), max(to_time), judged_until "
        "FROM limits CROSS JOIN stretches USING (cage) "
        "LEFT JOIN remote_cages USING (cage) LEFT JOIN watched USING (cage) "
        "WHERE to_time <= latest GROUP BY cage ORDER BY cage",
        VALUES(REAL(now_s)));
    struct heard_cages cages = {0};
    while (database_row(database, rows)) {
        RESERVE(cages.items, cages.capacity, cages.n + 1);
        cages.items[cages.n++] = (struct heard_cage){
            cage_id_of(row_text(rows, 0), row_text(rows, 1)), row_number(rows, 2),
            row_number(rows, 3), fmax(row_number(rows, 2), row_number(rows, 4))};
        cages.until_s = fmax(cages.until_s, row_number(rows, 3));
    }
    return cages;
}

double stored_next_listening_s(struct database *database, const char *cage, double time_s)
{
    return database_number(
        database,
        "SELECT max(?2, min(from_time)) FROM listening JOIN recordings USING (recording) "
        "WHERE cage = ?1 AND to_time > ?2 AND " IS_DATED_SQL,
        VALUES(TEXT(cage), REAL(time_s)));
}

double stored_last_call_s(struct database *database, const char *cage, double before_s)
{
    return database_number(
        database,
        "SELECT time FROM labelled_calls WHERE cage = ? AND sort_time < ? AND NOT rejected "
        "ORDER BY sort_time DESC LIMIT 1",
        VALUES(TEXT(cage), REAL(before_s)));
}

void stored_gap_totals(struct database *database, const char *cage, double from_s, double to_s,
                       void (*visit)(void *user, const char *reason, double length_s), void *user)
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT reason, total(min(to_time, ?3) - max(from_time, ?2)) FROM gaps "
        "WHERE cage = ?1 AND to_time > ?2 AND from_time < ?3 GROUP BY 1 ORDER BY 2 DESC",
        VALUES(TEXT(cage), REAL(from_s), REAL(to_s)));
    while (database_row(database, rows))
        visit(user, row_text(rows, 0), row_number(rows, 1));
}

void stored_trigger_totals(struct database *database, const char *cage, const char *configured,
                           double from_s, double to_s,
                           void (*visit)(void *user, const struct trigger_totals *totals),
                           void *user)
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT trigger, total(outcome = 'hit'), total(outcome = 'catch'), "
        "  total(outcome NOT IN ('hit', 'catch')), total(delivery = 'delivered'), "
        "  total(delivery = 'pretended'), total(delivery IN ('too_often', 'too_late')), "
        "  total(delivery = 'failed') FROM ("
        "  SELECT trigger, outcome, delivery FROM decisions CROSS JOIN recordings USING (recording) "
        "  WHERE decisions.cage = ? AND time >= ? AND time < ? AND " IS_DATED_SQL
        "  UNION ALL SELECT value, NULL, NULL FROM json_each(?)) GROUP BY 1 ORDER BY 1",
        VALUES(TEXT(cage), REAL(from_s), REAL(to_s), TEXT(configured)));
    while (database_row(database, rows))
        visit(user, &(struct trigger_totals){.cage = cage,
                                             .trigger = row_text(rows, 0),
                                             .n_hits = row_whole(rows, 1),
                                             .n_catches = row_whole(rows, 2),
                                             .n_others = row_whole(rows, 3),
                                             .n_delivered = row_whole(rows, 4),
                                             .n_pretended = row_whole(rows, 5),
                                             .n_limited = row_whole(rows, 6),
                                             .n_failed = row_whole(rows, 7)});
}
