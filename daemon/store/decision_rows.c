#include "daemon/store/decision_rows.h"

#include "daemon/store/overviews.h"
#include "daemon/store/stretches.h"

#include <stdio.h>

#define DECISIONS_SQL "SELECT " DECISION_COLUMNS_SQL " FROM decisions "
#define IN_SPAN_SQL "WHERE recording = ? AND fired_s BETWEEN ? AND ? "

static enum delivery row_delivery(struct database *database, sqlite3_stmt *row, int column)
{
    if (!row_text_or_null(row, column))
        return DELIVERY_NONE;
    return (enum delivery)(1 +
                           row_choice(database, row, column, delivery_names + 1, N_DELIVERIES - 1));
}

struct decision row_decision(struct database *database, sqlite3_stmt *row)
{
    struct decision decision = {.cage = cage_id_of(row_text(row, 0), ""),
                                .rule = row_whole(row, 2),
                                .recording = row_whole(row, 3),
                                .call = row_whole(row, 4),
                                .onset_s = row_number(row, 5),
                                .fired_s = row_number(row, 6),
                                .time_s = row_number(row, 7),
                                .outcome = (enum trigger_outcome)row_choice(
                                    database, row, 8, trigger_outcome_names, N_TRIGGER_OUTCOMES),
                                .pitch_hz = row_number(row, 9),
                                .level_dbfs = row_number(row, 10),
                                .min_hz = row_number(row, 11),
                                .max_hz = row_number(row, 12),
                                .label = sqlite3_column_int(row, 13),
                                .confidence = row_number(row, 15),
                                .delivery = row_delivery(database, row, 17),
                                .delay_ms = row_number(row, 18),
                                .is_retracted = row_whole(row, 19)};
    snprintf(decision.trigger, sizeof decision.trigger, "%s", row_text(row, 1));
    snprintf(decision.name, sizeof decision.name, "%s", row_text(row, 14));
    snprintf(decision.output, sizeof decision.output, "%s", row_text(row, 16));
    return decision;
}

static void visit_rows(struct database *database, sqlite3_stmt *rows, decision_fn *visit,
                       void *user)
{
    while (database_row(database, rows)) {
        struct decision decision = row_decision(database, rows);
        visit(user, &decision);
    }
}

size_t stored_decision_count(struct database *database, uint64_t recording, struct interval span,
                             size_t limit)
{
    return database_whole(
        database, "SELECT count(*) FROM (SELECT 1 FROM decisions " IN_SPAN_SQL "LIMIT ?)",
        VALUES(WHOLE(recording), REAL(span.onset_s), REAL(span.offset_s), WHOLE(limit)));
}

void stored_decisions_in(struct database *database, uint64_t recording, struct interval span,
                         size_t limit, decision_fn *visit, void *user)
{
    sqlite3_stmt *rows = database_query(
        database, DECISIONS_SQL IN_SPAN_SQL "ORDER BY fired_s, trigger LIMIT ?",
        VALUES(WHOLE(recording), REAL(span.onset_s), REAL(span.offset_s), WHOLE(limit)));
    visit_rows(database, rows, visit, user);
}

/* The times let the search use the key. They are wide, since an onset may be revised, and a call be
 * reported late. */
void stored_decisions_of_call(struct database *database, uint64_t call, decision_fn *visit,
                              void *user)
{
    sqlite3_stmt *rows = database_query(
        database,
        DECISIONS_SQL
        "WHERE call = ?1 AND recording = (SELECT recording FROM calls WHERE call = ?1) "
        "  AND fired_s > (SELECT onset_s FROM calls WHERE call = ?1) - " LONGEST_CALL_SQL
        "  AND fired_s < (SELECT offset_s FROM calls WHERE call = ?1) + " LONGEST_CALL_SQL
        " ORDER BY fired_s, trigger",
        VALUES(WHOLE(call)));
    visit_rows(database, rows, visit, user);
}

#define NEXT_SQL                                                                                   \
    DECISIONS_SQL "WHERE +cage = (SELECT cage FROM recordings WHERE recording = ?1) "              \
                  "AND (outcome = 'hit' OR NOT ?3) "

bool stored_next_decision(struct database *database, const struct stretch_query *query,
                          struct decision *decision)
{
    sqlite3_stmt *row = database_query(
        database,
        query->backwards
            ? NEXT_SQL "AND (recording, fired_s) < (?1, ?2) ORDER BY recording DESC, fired_s DESC"
            : NEXT_SQL "AND (recording, fired_s) > (?1, ?2) ORDER BY recording, fired_s",
        VALUES(WHOLE(query->recording), REAL(query->span.onset_s), WHOLE(query->wants_hit)));
    if (!database_row(database, row))
        return false;
    *decision = row_decision(database, row);
    return true;
}

/* A gap has only times of the clock. It begins where a stretch of listening ends, to within the
 * rounding of the two, and that gives its place in the recording. */
struct intervals stored_playbacks(struct database *database, uint64_t recording,
                                  struct interval span, size_t limit)
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT to_s, to_s + gaps.to_time - gaps.from_time AS end_s "
        "FROM recordings JOIN listening USING (recording) JOIN gaps ON seq = ("
        "  SELECT seq FROM gaps WHERE cage = recordings.cage AND to_time > listening.to_time "
        "  ORDER BY to_time LIMIT 1) "
        "WHERE recording = ?1 AND from_s < ?3 AND to_s < ?3 AND end_s > ?2 AND from_s >= coalesce(("
        "  SELECT max(from_s) FROM listening WHERE recording = ?1 AND from_s <= ?2), 0) "
        "  AND reason = 'playback' AND abs(gaps.from_time - listening.to_time) < 0.002 "
        "ORDER BY from_s LIMIT ?4",
        VALUES(WHOLE(recording), REAL(span.onset_s), REAL(span.offset_s), WHOLE(limit)));
    struct intervals playbacks = {0};
    while (database_row(database, rows))
        intervals_extend(&playbacks, (struct interval){row_number(rows, 0), row_number(rows, 1)});
    return playbacks;
}

/* A playback is short, so all of it counts in the quarter in which it ends. */
void stored_activity_playback(struct database *database, const struct call_query *query,
                              void (*visit)(void *user, const struct activity_listened *played),
                              void *user)
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT CAST(to_time / ?4 AS INTEGER) * ?4, total(to_time - from_time) FROM gaps "
        "WHERE cage = ?1 AND to_time >= ?2 AND to_time < ?3 AND reason = 'playback' GROUP BY 1",
        VALUES(TEXT(query->cage), REAL(query->from_s), REAL(query->to_s), WHOLE(QUARTER_S)));
    while (database_row(database, rows))
        visit(user, &(struct activity_listened){row_number(rows, 0), row_number(rows, 1)});
}
