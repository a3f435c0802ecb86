#include "daemon/store/call_states.h"

#include "daemon/store/stretches.h"

#include <stdio.h>

struct call_states stored_call_states(struct database *database, uint64_t recording,
                                      struct interval span)
{
    struct call_states states = {0};
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT call, onset_s, offset_s, drawn_contour IS NULL AND from_cage IS NULL, corrected, "
        "  superseded IS NULL, user_rejected + 1, user_label, own_name, example_name FROM calls "
        "WHERE recording = ?1 AND onset_s > ?2 - " LONGEST_CALL_SQL
        "  AND onset_s < ?3 AND offset_s > ?2 ORDER BY onset_s, call",
        VALUES(WHOLE(recording), REAL(span.onset_s), REAL(span.offset_s)));
    while (database_row(database, rows)) {
        RESERVE(states.items, states.capacity, states.n + 1);
        struct call_state *state = &states.items[states.n++];
        *state = (struct call_state){.call = row_whole(rows, 0),
                                     .interval = {row_number(rows, 1), row_number(rows, 2)},
                                     .is_found = row_whole(rows, 3),
                                     .is_drawn = row_whole(rows, 4),
                                     .is_present = row_whole(rows, 5),
                                     .verdict = (enum verdict)row_whole(rows, 6),
                                     .label = sqlite3_column_int(rows, 7)};
        snprintf(state->name, sizeof state->name, "%s", row_text(rows, 8));
        snprintf(state->example_name, sizeof state->example_name, "%s", row_text(rows, 9));
    }
    return states;
}

void transaction_set_call_state(struct transaction *transaction, const struct call_state *state)
{
    transaction_add(transaction,
                    "UPDATE calls SET superseded = ?, user_rejected = ? - 1, user_label = ?, "
                    "  own_name = ?, example_name = ? WHERE call = ?",
                    VALUES(ID(!state->is_present), ID(state->verdict), ID(state->label),
                           TEXT(state->name), TEXT(state->example_name), WHOLE(state->call)));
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

bool stored_name_conflicts(struct database *database, uint64_t call, int label)
{
    return database_has_row(
        database,
        "SELECT 1 FROM calls WHERE call = ?1 AND coalesce("
        "  own_name <> (SELECT name FROM types WHERE dictionary = calls.dictionary AND label = ?2), "
        "  own_name IN (SELECT name FROM types WHERE dictionary = calls.dictionary AND NOT has_ended))",
        VALUES(WHOLE(call), WHOLE(label)));
}
