#include "daemon/store/dictionaries.h"

#include "core/numbers.h"
#include "daemon/store/calls.h"
#include "daemon/store/packing.h"
#include "proto/dictionary_file.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    EXAMPLES_PER_TYPE = 8,
    /* Examples come from a type's latest calls, whose clips are still there. */
    EXAMPLE_CANDIDATES = 64,
};

bool identity_is_named(const struct dictionary_identity *identity, const char *wanted)
{
    return !wanted[0] || strcmp(wanted, identity->id) == 0 || strcmp(wanted, identity->name) == 0;
}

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

void transaction_add_identity(struct transaction *transaction,
                              const struct dictionary_identity *identity)
{
    transaction_add(transaction,
                    "INSERT OR IGNORE INTO dictionaries (dictionary, name, preset, imported) "
                    "VALUES (?, ?, ?, ?)",
                    VALUES(TEXT(identity->id), TEXT(identity->name),
                           TEXT(preset_names[identity->preset]), WHOLE(identity->imported)));
}

void transaction_add_version(struct transaction *transaction, const struct dictionary *dictionary,
                             enum preset preset, double time_s)
{
    char *text = dictionary_file_write(dictionary, preset, NULL);
    struct value body = pack(text, strlen(text));
    transaction_add(
        transaction, "INSERT OR REPLACE INTO versions VALUES (?, ?, ?, ?, ?)",
        VALUES(TEXT(dictionary->id), WHOLE(dictionary->version), SEQ, REAL(time_s), body));
    free((void *)body.data);
    free(text);
    for (size_t i = 0; i < dictionary->n_changes; i++) {
        struct change change = dictionary->changes[i];
        transaction_add(transaction, "INSERT INTO lineage VALUES (?, ?, ?, ?, ?, ?)",
                        VALUES(TEXT(dictionary->id), WHOLE(dictionary->version),
                               TEXT(change_names[change.kind]), ID(change.from), ID(change.to),
                               WHOLE(change.to_is_new)));
    }
}

static void add_examples(struct transaction *transaction, const char *id, int label,
                         const struct training_set *training_set)
{
    uint64_t calls[EXAMPLE_CANDIDATES];
    float similarities[EXAMPLE_CANDIDATES];
    size_t n = 0;
    for (size_t i = training_set->n; i-- && n < EXAMPLE_CANDIDATES;)
        if (training_set->calls[i]->verdict.label == label) {
            calls[n] = training_set->calls[i]->id;
            similarities[n++] = training_set->calls[i]->verdict.similarity;
        }
    for (size_t n_chosen = 0; n_chosen < size_min(n, EXAMPLES_PER_TYPE); n_chosen++) {
        size_t best = vector_peak(similarities, n);
        similarities[best] = 0;
        transaction_add(
            transaction,
            "INSERT OR IGNORE INTO examples SELECT ?1, ?2, ?3 WHERE ?4 > "
            "(SELECT count(*) FROM examples WHERE dictionary = ?2 AND label = ?3)",
            VALUES(WHOLE(calls[best]), TEXT(id), WHOLE(label), WHOLE(EXAMPLES_PER_TYPE)));
    }
}

void transaction_add_training_set(struct transaction *transaction,
                                  const struct dictionary *dictionary,
                                  const struct training_set *training_set)
{
    cJSON *ids = cJSON_CreateArray();
    for (size_t i = 0; i < training_set->n; i++)
        cJSON_AddItemToArray(ids, cJSON_CreateNumber((double)training_set->calls[i]->id));
    char *text = json_finish(ids);
    transaction_add(transaction, "UPDATE dictionaries SET sample = ? WHERE dictionary = ?",
                    VALUES(TEXT(text), TEXT(dictionary->id)));
    free(text);
    for (size_t i = 0; i < dictionary->n_entries; i++)
        add_examples(transaction, dictionary->id, dictionary->entries[i].label, training_set);
}

void transaction_add_forgetting(struct transaction *transaction, const char *id)
{
    transaction_add(transaction, "DELETE FROM versions WHERE dictionary = ?", VALUES(TEXT(id)));
    transaction_add(transaction, "DELETE FROM edits WHERE dictionary = ? AND call IS NULL",
                    VALUES(TEXT(id)));
}

void transaction_add_hub_dictionary(struct transaction *transaction,
                                    const struct dictionary_identity *identity)
{
    struct values values =
        VALUES(TEXT(identity->name), TEXT(preset_names[identity->preset]), TEXT(identity->id));
    transaction_add(transaction, "REPLACE INTO followed VALUES (?, ?, ?)", values);
    transaction_add(
        transaction,
        "UPDATE recordings SET dictionary = ?3 WHERE dictionary IS NULL AND preset = ?2 AND "
        "settings ->> '$.\"cage.dictionary\"' = ?1",
        values);
    transaction_add(
        transaction,
        "UPDATE calls SET dictionary = ?1 WHERE dictionary IS NULL AND recording IN (SELECT "
        "recording FROM recordings WHERE dictionary = ?1)",
        VALUES(TEXT(identity->id)));
}

static void refresh_call(struct transaction *transaction, uint64_t call)
{
    if (call)
        transaction_add(
            transaction,
            "UPDATE calls SET "
            "  user_label = (SELECT target FROM edits WHERE call = ?1 AND NOT undone "
            "    AND action = 'relabel' ORDER BY edit DESC),"
            "  user_rejected = (SELECT action = 'reject' FROM edits WHERE call = ?1 AND NOT "
            "    undone AND action IN ('reject', 'accept') ORDER BY edit DESC) "
            "WHERE call = ?1",
            VALUES(WHOLE(call)));
}

void transaction_add_edit(struct transaction *transaction, const char *id, const struct edit *edit,
                          double time_s)
{
    transaction_add(transaction, "INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)",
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
    for (int label = 1; label < curation->next_label; label++) {
        const struct type_note *note = curation_note(curation, label);
        if (note->announced_as != label || note->name[0] || note->rejected)
            transaction_add(transaction, "INSERT INTO types VALUES (?, ?, ?, ?, ?)",
                            VALUES(TEXT(id), WHOLE(label), WHOLE(note->announced_as),
                                   TEXT(note->name), WHOLE(note->rejected)));
    }
}

static int index_of(struct database *database, const char *word, const char *const *words,
                    int count)
{
    for (int i = 0; i < count; i++)
        if (strcmp(word, words[i]) == 0)
            return i;
    database_report_damage(database, "a dictionary");
    return 0;
}

struct dictionary_identity *stored_identities(struct database *database, size_t *count)
{
    struct dictionary_identity *identities = NULL;
    size_t capacity = 0;
    sqlite3_stmt *rows = database_query(
        database, "SELECT dictionary, name, preset, imported FROM dictionaries ORDER BY rowid",
        NO_VALUES);
    for (*count = 0; database_row(database, rows); ++*count) {
        RESERVE(identities, capacity, *count + 1);
        struct dictionary_identity *identity = &identities[*count];
        snprintf(identity->id, sizeof identity->id, "%s", row_text(rows, 0));
        snprintf(identity->name, sizeof identity->name, "%s", row_text(rows, 1));
        identity->preset =
            (enum preset)index_of(database, row_text(rows, 2), preset_names, N_PRESETS);
        identity->imported = sqlite3_column_int(rows, 3);
    }
    return identities;
}

struct dictionary *stored_dictionary(struct database *database, const char *id)
{
    sqlite3_stmt *rows = database_query(
        database, "SELECT body FROM versions WHERE dictionary = ? ORDER BY version DESC LIMIT 1",
        VALUES(TEXT(id)));
    if (!database_row(database, rows))
        return NULL;
    size_t bytes;
    char *text = unpack(rows, 0, MAX_DICTIONARY_BYTES, &bytes);
    struct dictionary_file file = {0};
    struct error error;
    if (!text || !dictionary_file_read(text, &file, &error))
        database_report_damage(database, "a dictionary");
    struct dictionary *dictionary = dictionary_retain(file.dictionary);
    dictionary_file_free(&file);
    free(text);
    return dictionary;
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
        history_add_change(&history, (struct change){.kind = (enum change_kind)index_of(
                                                         database, row_text(rows, 0), change_names,
                                                         CHANGE_RETIRED + 1),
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
            .action = (enum action)index_of(database, row_text(rows, 1), action_names, N_ACTIONS),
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

static size_t add_to_training_set(struct database *database, sqlite3_stmt *rows,
                                  struct training_set *training_set)
{
    size_t count = 0;
    for (struct patch patch; database_row(database, rows) && row_patch(database, rows, &patch);
         count++) {
        struct training_call *call = NEW(struct training_call);
        call->id = row_whole(rows, 0);
        call->patch = patch;
        training_set_add(training_set, call);
    }
    return count;
}

void stored_learned_training_set(struct database *database, const char *id,
                                 struct training_set *training_set)
{
    add_to_training_set(
        database,
        database_query(database,
                       "SELECT " PATCH_COLUMNS_SQL " FROM calls JOIN patches USING (call) "
                       "WHERE call IN (SELECT value FROM dictionaries, json_each(sample) "
                       "  WHERE dictionary = ?) ORDER BY call",
                       VALUES(TEXT(id))),
        training_set);
}

size_t stored_training_set(struct database *database, const char *id, uint64_t last_call,
                           size_t max, struct training_set *training_set)
{
    stored_learned_training_set(database, id, training_set);
    uint64_t last_sampled = training_set->n ? training_set->calls[training_set->n - 1]->id : 0;
    return add_to_training_set(
        database,
        database_query(database,
                       "SELECT * FROM (SELECT " PATCH_COLUMNS_SQL " FROM calls JOIN patches USING "
                       "(call) WHERE dictionary = ? AND call > ? AND call <= ? "
                       "ORDER BY call DESC LIMIT ?) ORDER BY call",
                       VALUES(TEXT(id), WHOLE(last_sampled), WHOLE(last_call), WHOLE(max))),
        training_set);
}

void stored_even_training_set(struct database *database, const char *id, size_t max,
                              struct training_set *training_set)
{
    add_to_training_set(
        database,
        database_query(database,
                       "WITH ranked AS (SELECT call, row_number() OVER (ORDER BY call) AS rank, "
                       "  count(*) OVER () AS n FROM calls WHERE dictionary = ?1) "
                       "SELECT " PATCH_COLUMNS_SQL " FROM calls JOIN patches USING (call) "
                       "WHERE call IN (SELECT call FROM ranked "
                       "  WHERE rank * ?2 / n > (rank - 1) * ?2 / n) ORDER BY call",
                       VALUES(TEXT(id), WHOLE(max))),
        training_set);
}
