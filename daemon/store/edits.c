#include "daemon/store/edits.h"

#include "proto/request.h"

#include <stdio.h>
#include <stdlib.h>

void history_add_change(struct history *history, struct change change)
{
    RESERVE(history->changes, history->changes_capacity, history->n_changes + 1);
    history->changes[history->n_changes++] = change;
}

void history_add_edit(struct history *history, struct edit edit)
{
    RESERVE(history->edits, history->edits_capacity, history->n_edits + 1);
    history->edits[history->n_edits++] = edit;
}

void history_free(struct history *history)
{
    free(history->changes);
    free(history->edits);
}

static void refresh_call(struct transaction *transaction, uint64_t call)
{
    if (call)
        transaction_add(transaction,
                        "UPDATE calls SET "
                        "  user_label = ("
                        "    SELECT target FROM edits WHERE call = ?1 AND NOT undone "
                        "      AND action = 'relabel' ORDER BY edit DESC),"
                        "  user_rejected = ("
                        "    SELECT action = 'reject' FROM edits WHERE call = ?1 AND NOT undone "
                        "      AND action IN ('reject', 'accept') ORDER BY edit DESC) "
                        "WHERE call = ?1",
                        VALUES(WHOLE(call)));
}

void transaction_add_edit(struct transaction *transaction, const char *id, const struct edit *edit,
                          double time_s)
{
    transaction_add(transaction,
                    "INSERT INTO edits (dictionary, edit, time, action, label, target, call, name) "
                    "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    VALUES(TEXT(id), WHOLE(edit->id), REAL(time_s),
                           TEXT(action_names[edit->action]), ID(edit->label), ID(edit->target),
                           ID(edit->call), TEXT(edit->name)));
    refresh_call(transaction, edit->call);
}

void transaction_add_undo(struct transaction *transaction, const char *id, const struct edit *edit)
{
    transaction_add(transaction, "UPDATE edits SET undone = 1 WHERE dictionary = ? AND edit = ?",
                    VALUES(TEXT(id), WHOLE(edit->id)));
    refresh_call(transaction, edit->call);
}

void transaction_add_curation(struct transaction *transaction, const char *id,
                              const struct curation *curation)
{
    transaction_add(transaction, "DELETE FROM types WHERE dictionary = ?", VALUES(TEXT(id)));
    for (size_t i = 0; i < curation->n_types; i++) {
        int label = curation->types[i].label;
        struct type_curation type = curation_of_type(curation, label);
        if (type.label != label || type.name[0] || type.rejected)
            transaction_add(transaction,
                            "INSERT INTO types (dictionary, label, announced_as, name, rejected) "
                            "VALUES (?, ?, ?, ?, ?)",
                            VALUES(TEXT(id), WHOLE(label), WHOLE(type.label), TEXT(type.name),
                                   WHOLE(type.rejected)));
    }
}

struct history stored_history(struct database *database, const char *id)
{
    struct history history = {0};
    sqlite3_stmt *rows =
        database_query(database,
                       "SELECT change, from_label, to_label, to_is_new FROM lineage "
                       "WHERE dictionary = ? ORDER BY rowid",
                       VALUES(TEXT(id)));
    while (database_row(database, rows))
        history_add_change(&history,
                           (struct change){.kind = (enum change_kind)row_choice(
                                               database, rows, 0, change_names, CHANGE_RETIRED + 1),
                                           .from = sqlite3_column_int(rows, 1),
                                           .to = sqlite3_column_int(rows, 2),
                                           .to_is_new = sqlite3_column_int(rows, 3)});

    rows = database_query(database,
                          "SELECT edit, action, label, target, call, name, undone FROM edits "
                          "WHERE dictionary = ? ORDER BY edit",
                          VALUES(TEXT(id)));
    while (database_row(database, rows)) {
        struct edit edit = {
            .id = row_whole(rows, 0),
            .action = (enum action)row_choice(database, rows, 1, action_names, N_ACTIONS),
            .label = sqlite3_column_int(rows, 2),
            .target = sqlite3_column_int(rows, 3),
            .call = row_whole(rows, 4),
        };
        snprintf(edit.name, sizeof edit.name, "%s", row_text(rows, 5));
        history.last_edit_id = edit.id;
        if (!sqlite3_column_int(rows, 6))
            history_add_edit(&history, edit);
    }
    return history;
}
