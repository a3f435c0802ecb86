#include "daemon/store/edits.h"

#include "daemon/store/relabelling.h"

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
    size_t index = history->n_edits++;
    for (; index && history->edits[index - 1].id > edit.id; index--)
        history->edits[index] = history->edits[index - 1];
    history->edits[index] = edit;
}

void history_remove_edits(struct history *history, uint64_t change)
{
    size_t n_kept = 0;
    for (size_t i = 0; i < history->n_edits; i++)
        if (history->edits[i].id != change)
            history->edits[n_kept++] = history->edits[i];
    history->n_edits = n_kept;
}

void history_free(struct history *history)
{
    free(history->changes);
    free(history->edits);
}

void transaction_add_edit(struct transaction *transaction, const char *id, const struct edit *edit)
{
    transaction_add(transaction,
                    "INSERT INTO effects (change, effect, dictionary, label, target, name) "
                    "VALUES (?, ?, ?, ?, ?, ?)",
                    VALUES(WHOLE(edit->id), TEXT(action_names[edit->action]), TEXT(id),
                           ID(edit->label), ID(edit->target), TEXT(edit->name)));
}

void transaction_add_curation(struct transaction *transaction, const char *id,
                              const struct curation *curation, const struct dictionary *newest)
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
    if (newest && curation->n_types)
        transaction_note_ended_types(transaction, newest);
}

#define EDITS_SQL                                                                                  \
    "SELECT change, effect, effects.label, effects.target, effects.name "                          \
    "FROM effects JOIN changes USING (change) WHERE effects.audio IS NULL "

void history_read_edits(struct history *history, struct database *database, const char *sql,
                        struct values values)
{
    for (sqlite3_stmt *rows = database_query(database, sql, values);
         database_row(database, rows);) {
        struct edit edit = {.id = row_whole(rows, 0),
                            .action =
                                (enum action)row_choice(database, rows, 1, action_names, N_ACTIONS),
                            .label = sqlite3_column_int(rows, 2),
                            .target = sqlite3_column_int(rows, 3)};
        snprintf(edit.name, sizeof edit.name, "%s", row_text(rows, 4));
        history_add_edit(history, edit);
    }
}

void stored_edits_of(struct database *database, uint64_t change, struct history *history)
{
    history_read_edits(history, database, EDITS_SQL "AND change = ? ORDER BY effects.rowid",
                       VALUES(WHOLE(change)));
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

    history_read_edits(&history, database,
                       EDITS_SQL
                       "AND effects.dictionary = ? AND NOT undone ORDER BY 1, effects.rowid",
                       VALUES(TEXT(id)));
    return history;
}

#define TYPE_NAMES_SQL "SELECT DISTINCT name FROM types WHERE name NOT NULL AND NOT has_ended"

char *stored_type_names(struct database *database)
{
    return database_text(database, "SELECT json_group_array(name) FROM (" TYPE_NAMES_SQL ")",
                         NO_VALUES);
}

void stored_lost_type_names(struct database *database, const char *names,
                            void (*visit)(const char *name))
{
    sqlite3_stmt *rows = database_query(
        database, "SELECT value FROM json_each(?) EXCEPT " TYPE_NAMES_SQL, VALUES(TEXT(names)));
    while (database_row(database, rows))
        visit(row_text(rows, 0));
}

struct examples stored_examples(struct database *database, const char *id)
{
    struct examples examples = {0};
    sqlite3_stmt *rows = database_query(database, EXAMPLES_SQL, VALUES(TEXT(id)));
    while (database_row(database, rows)) {
        RESERVE(examples.items, examples.capacity, examples.n + 1);
        struct named_call *example = &examples.items[examples.n++];
        *example = (struct named_call){.call = row_whole(rows, 0)};
        snprintf(example->name, sizeof example->name, "%s", row_text(rows, 1));
    }
    return examples;
}
