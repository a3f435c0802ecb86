#include "daemon/store/edits.h"

#include "daemon/store/corrections.h"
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

void transaction_add_edit(struct transaction *transaction, const char *id, const struct edit *edit,
                          double time_s)
{
    transaction_add(transaction,
                    "INSERT INTO edits (dictionary, edit, time, action, label, target, call, name) "
                    "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    VALUES(TEXT(id), WHOLE(edit->id), REAL(time_s),
                           TEXT(action_names[edit->action]), ID(edit->label), ID(edit->target),
                           ID(edit->call), TEXT(edit->name)));
    if (edit->call)
        transaction_refresh_call(transaction, edit->call);
}

void transaction_add_undo(struct transaction *transaction, const char *id, const struct edit *edit)
{
    transaction_add(transaction, "UPDATE edits SET undone = 1 WHERE dictionary = ? AND edit = ?",
                    VALUES(TEXT(id), WHOLE(edit->id)));
    if (edit->call)
        transaction_refresh_call(transaction, edit->call);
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

/* From the columns edit, action, label, target, call and name. */
static struct edit row_edit(struct database *database, sqlite3_stmt *row)
{
    struct edit edit = {
        .id = row_whole(row, 0),
        .action = (enum action)row_choice(database, row, 1, action_names, N_ACTIONS),
        .label = sqlite3_column_int(row, 2),
        .target = sqlite3_column_int(row, 3),
        .call = row_whole(row, 4),
    };
    snprintf(edit.name, sizeof edit.name, "%s", row_text(row, 5));
    return edit;
}

struct edit stored_edit(struct database *database, const char *id, uint64_t edit)
{
    sqlite3_stmt *row = database_query(
        database,
        "SELECT edit, action, label, target, call, name FROM edits WHERE dictionary = ? "
        "AND edit = ?",
        VALUES(TEXT(id), WHOLE(edit)));
    return database_row(database, row) ? row_edit(database, row) : (struct edit){0};
}

struct history stored_history(struct database *database, const char *id)
{
    struct history history = {0};
    sqlite3_stmt *rows =
        database_query(database,
                       "SELECT change, from_label, to_label, to_is_new, is_users FROM lineage "
                       "WHERE dictionary = ? ORDER BY rowid",
                       VALUES(TEXT(id)));
    while (database_row(database, rows))
        history_add_change(&history,
                           (struct change){.kind = (enum change_kind)row_choice(
                                               database, rows, 0, change_names, CHANGE_RETIRED + 1),
                                           .from = sqlite3_column_int(rows, 1),
                                           .to = sqlite3_column_int(rows, 2),
                                           .to_is_new = sqlite3_column_int(rows, 3),
                                           .is_users = sqlite3_column_int(rows, 4)});

    rows = database_query(database,
                          "SELECT edit, action, label, target, call, name, undone FROM edits "
                          "WHERE dictionary = ? ORDER BY edit",
                          VALUES(TEXT(id)));
    while (database_row(database, rows)) {
        struct edit edit = row_edit(database, rows);
        history.last_edit_id = edit.id;
        if (!sqlite3_column_int(rows, 6))
            history_add_edit(&history, edit);
    }
    return history;
}

int stored_label_of_name(struct database *database, const char *id, const char *name)
{
    return (int)fmax(
        NO_LABEL,
        database_number(database,
                        "SELECT min(announced_as) FROM types WHERE dictionary = ? AND name = ?",
                        VALUES(TEXT(id), TEXT(name))));
}
