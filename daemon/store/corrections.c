#include "daemon/store/corrections.h"

#include <stdio.h>

void transaction_refresh_call(struct transaction *transaction, uint64_t call)
{
    transaction_add(
        transaction,
        "WITH effects AS ("
        "  SELECT correction, time, effect, corrected_calls.name, undone "
        "  FROM corrected_calls JOIN corrections USING (correction) WHERE call = ?1), "
        "verdicts (time, is_rejected) AS ("
        "  SELECT * FROM (SELECT time, action = 'reject' FROM edits WHERE call = ?1 "
        "    AND NOT undone AND action IN ('reject', 'accept') ORDER BY edit DESC LIMIT 1) "
        "  UNION ALL "
        "  SELECT * FROM (SELECT time, effect = 'rejected' FROM effects WHERE NOT undone "
        "    AND effect IN ('rejected', 'accepted') ORDER BY correction DESC LIMIT 1)) "
        "UPDATE calls SET "
        "  user_label = (SELECT target FROM edits WHERE call = ?1 AND NOT undone "
        "    AND action = 'relabel' ORDER BY edit DESC), "
        "  user_rejected = (SELECT is_rejected FROM verdicts ORDER BY time DESC), "
        "  superseded = coalesce((SELECT 1 FROM effects WHERE effect = iif(undone, "
        "'added', 'removed')), "
        "    (SELECT 1 WHERE from_cage NOT NULL AND 'accepted' NOT IN (SELECT effect "
        "FROM effects WHERE NOT undone))), "
        "  own_name = (SELECT name FROM effects WHERE effect = 'named' AND NOT undone "
        "    ORDER BY correction DESC) "
        "WHERE call = ?1",
        VALUES(WHOLE(call)));
}

static void apply(struct transaction *transaction, const struct correction *correction)
{
    transaction_set_event(transaction, saved_event_of_correction(correction));
    bool moves_calls = false;
    for (size_t i = 0; i < correction->n_calls; i++) {
        transaction_refresh_call(transaction, correction->calls[i].call);
        moves_calls |= correction->calls[i].effect <= EFFECT_REMOVED;
    }
    /* The silence before the next call has changed too. */
    if (moves_calls)
        transaction_add(
            transaction,
            "UPDATE calls SET interval_ms = (SELECT silence_ms FROM intervals WHERE call = "
            "calls.call) "
            "WHERE recording = ?1 AND superseded IS NULL AND onset_s BETWEEN ?2 - 1e-5 AND "
            "coalesce(("
            "  SELECT min(onset_s) FROM labelled_calls "
            "  WHERE recording = ?1 AND onset_s >= ?3 - 1e-5 AND NOT rejected), ?3)",
            VALUES(WHOLE(correction->recording), REAL(correction->span.onset_s),
                   REAL(correction->span.offset_s)));
}

void transaction_add_correction(struct transaction *transaction,
                                const struct correction *correction, double time_s)
{
    transaction_add(
        transaction,
        "INSERT INTO corrections (correction, time, action, recording, from_s, to_s, name, "
        "  carried) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        VALUES(WHOLE(correction->id), REAL(time_s),
               TEXT(correction_action_names[correction->action]), WHOLE(correction->recording),
               REAL(correction->span.onset_s), REAL(correction->span.offset_s),
               TEXT(correction->name), WHOLE(correction->is_carried)));
    for (size_t i = 0; i < correction->n_calls; i++) {
        const struct corrected_call *call = &correction->calls[i];
        transaction_add(
            transaction,
            "INSERT INTO corrected_calls (correction, call, effect, name) VALUES (?, ?, ?, ?)",
            VALUES(WHOLE(correction->id), WHOLE(call->call), TEXT(effect_names[call->effect]),
                   TEXT(call->name)));
    }
    apply(transaction, correction);
}

void transaction_update_correction(struct transaction *transaction,
                                   const struct correction *correction, double time_s)
{
    transaction_add(
        transaction,
        "UPDATE corrections SET undone = ?1, time = iif(?1, time, ?2) WHERE correction = ?3",
        VALUES(WHOLE(correction->is_undone), REAL(time_s), WHOLE(correction->id)));
    apply(transaction, correction);
}

void transaction_set_checked(struct transaction *transaction, uint64_t recording,
                             const struct intervals *checked)
{
    transaction_add(transaction, "DELETE FROM checked WHERE recording = ?",
                    VALUES(WHOLE(recording)));
    for (size_t i = 0; i < checked->n; i++)
        transaction_add(transaction,
                        "INSERT INTO checked (recording, from_s, to_s) VALUES (?, ?, ?)",
                        VALUES(WHOLE(recording), REAL(checked->items[i].onset_s),
                               REAL(checked->items[i].offset_s)));
}

void transaction_add_earlier_rejections(struct transaction *transaction, uint64_t recording,
                                        const struct intervals *calls)
{
    for (size_t i = 0; i < calls->n; i++)
        transaction_add(transaction,
                        "INSERT INTO earlier_rejections (recording, from_s, to_s) VALUES (?, ?, ?)",
                        VALUES(WHOLE(recording), REAL(calls->items[i].onset_s),
                               REAL(calls->items[i].offset_s)));
}

uint64_t stored_next_correction_id(struct database *database)
{
    return (uint64_t)fmax(
        1, 1 + database_number(database, "SELECT max(correction) FROM corrections", NO_VALUES));
}

struct correction stored_correction(struct database *database, uint64_t id)
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT recording, cage, host, action, from_s, to_s, corrections.name, undone "
        "FROM corrections JOIN recordings USING (recording) LEFT JOIN remote_cages USING (cage) "
        "WHERE correction = ?",
        VALUES(WHOLE(id)));
    if (!database_row(database, rows)) {
        database_report_damage(database, "a correction");
        return (struct correction){0};
    }
    struct correction correction = {
        .id = id,
        .recording = row_whole(rows, 0),
        .cage = cage_id_of(row_text(rows, 1), row_text(rows, 2)),
        .action = (enum correction_action)row_choice(database, rows, 3, correction_action_names,
                                                     N_CORRECTION_ACTIONS),
        .span = {row_number(rows, 4), row_number(rows, 5)},
        .is_undone = row_whole(rows, 7)};
    snprintf(correction.name, sizeof correction.name, "%s", row_text(rows, 6));
    rows = database_query(database,
                          "SELECT call, effect, name FROM corrected_calls WHERE correction = ? "
                          "ORDER BY call, effect NOT IN ('added', 'removed')",
                          VALUES(WHOLE(id)));
    while (database_row(database, rows))
        correction_add_call(&correction, row_whole(rows, 0),
                            (enum effect)row_choice(database, rows, 1, effect_names, N_EFFECTS),
                            row_text(rows, 2));
    return correction;
}

struct intervals stored_checked_with(struct database *database, const struct correction *correction)
{
    struct intervals checked = {0};
    sqlite3_stmt *rows =
        database_query(database,
                       "SELECT from_s, to_s, action = 'check' FROM corrections WHERE recording = ? "
                       "  AND correction <> ? AND NOT undone AND action IN ('check', "
                       "'uncheck') ORDER BY correction",
                       VALUES(WHOLE(correction->recording), WHOLE(correction->id)));
    while (database_row(database, rows))
        intervals_cover(&checked, (struct interval){row_number(rows, 0), row_number(rows, 1)},
                        row_whole(rows, 2));
    if (!correction->is_undone)
        intervals_cover(&checked, correction->span, correction->action == CORRECT_CHECK);
    return checked;
}

static struct user_change first_change(struct database *database, const char *sql,
                                       struct change_scope scope)
{
    sqlite3_stmt *row =
        database_query(database, sql, VALUES(TEXT(scope.dictionary), ID(scope.recording)));
    struct user_change change = {0};
    if (database_row(database, row)) {
        snprintf(change.dictionary, sizeof change.dictionary, "%s", row_text(row, 0));
        change.edit = row_whole(row, 1);
        change.correction = row_whole(row, 2);
    }
    return change;
}

struct user_change stored_undoable(struct database *database, struct change_scope scope)
{
    /* Times decide only between the two kinds, since the clock can be set. */
    return first_change(
        database,
        "SELECT * FROM (SELECT dictionary, edit, NULL, time FROM edits WHERE NOT undone "
        "  AND ?2 IS NULL AND coalesce(dictionary = ?1, 1) ORDER BY rowid DESC LIMIT 1) "
        "UNION ALL "
        "SELECT * FROM (SELECT NULL, NULL, correction, time FROM corrections WHERE NOT undone "
        "  AND NOT carried AND ?1 IS NULL AND coalesce(recording = ?2, 1) "
        "  ORDER BY correction DESC LIMIT 1) "
        "ORDER BY time DESC",
        scope);
}

struct user_change stored_redoable(struct database *database, struct change_scope scope)
{
    return first_change(
        database,
        "SELECT dictionary, edit, correction FROM redoable LEFT JOIN corrections USING "
        "(correction) "
        "WHERE (?1 IS NULL OR dictionary = ?1) AND (?2 IS NULL OR recording = ?2) "
        "ORDER BY position DESC",
        scope);
}

void transaction_note_undone(struct transaction *transaction, const struct user_change *change)
{
    transaction_add(transaction,
                    "INSERT INTO redoable (dictionary, edit, correction) VALUES (?, ?, ?)",
                    VALUES(TEXT(change->dictionary), ID(change->edit), ID(change->correction)));
}

void transaction_note_redone(struct transaction *transaction, const struct user_change *change)
{
    transaction_add(transaction,
                    "DELETE FROM redoable WHERE dictionary IS ? AND edit IS ? AND correction IS ?",
                    VALUES(TEXT(change->dictionary), ID(change->edit), ID(change->correction)));
}

void transaction_forget_undone(struct transaction *transaction, struct change_scope scope)
{
    transaction_add(
        transaction,
        "DELETE FROM redoable WHERE dictionary = ? "
        "OR (SELECT recording FROM corrections WHERE correction = redoable.correction) = ?",
        VALUES(TEXT(scope.dictionary), ID(scope.recording)));
}
