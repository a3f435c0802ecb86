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

void record_add_identity(struct record *record, const struct dictionary_identity *identity)
{
    record_add(record,
               "INSERT OR IGNORE INTO dictionaries (dictionary, name, preset, imported) "
               "VALUES (?, ?, ?, ?)",
               VALUES(TEXT(identity->id), TEXT(identity->name),
                      TEXT(preset_names[identity->preset]), WHOLE(identity->imported)));
}

void record_add_version(struct record *record, const struct dictionary *dictionary,
                        enum preset preset, double time_s)
{
    char *text = dictionary_file_write(dictionary, preset, NULL);
    struct value body = pack(text, strlen(text));
    record_add(record, "INSERT OR REPLACE INTO versions VALUES (?, ?, ?, ?, ?)",
               VALUES(TEXT(dictionary->id), WHOLE(dictionary->version), SEQ, REAL(time_s), body));
    free((void *)body.data);
    free(text);
    for (size_t i = 0; i < dictionary->n_changes; i++) {
        struct change change = dictionary->changes[i];
        record_add(record, "INSERT INTO lineage VALUES (?, ?, ?, ?, ?, ?)",
                   VALUES(TEXT(dictionary->id), WHOLE(dictionary->version),
                          TEXT(change_names[change.kind]), ID(change.from), ID(change.to),
                          WHOLE(change.to_is_new)));
    }
}

static void add_examples(struct record *record, const char *id, int label,
                         const struct sample *sample)
{
    uint64_t calls[EXAMPLE_CANDIDATES];
    float similarities[EXAMPLE_CANDIDATES];
    size_t n = 0;
    for (size_t i = sample->n; i-- && n < EXAMPLE_CANDIDATES;)
        if (sample->calls[i]->verdict.label == label) {
            calls[n] = sample->calls[i]->id;
            similarities[n++] = sample->calls[i]->verdict.similarity;
        }
    for (size_t n_chosen = 0; n_chosen < size_min(n, EXAMPLES_PER_TYPE); n_chosen++) {
        size_t best = vector_peak(similarities, n);
        similarities[best] = 0;
        record_add(record,
                   "INSERT OR IGNORE INTO examples SELECT ?1, ?2, ?3 WHERE ?4 > "
                   "(SELECT count(*) FROM examples WHERE dictionary = ?2 AND label = ?3)",
                   VALUES(WHOLE(calls[best]), TEXT(id), WHOLE(label), WHOLE(EXAMPLES_PER_TYPE)));
    }
}

void record_add_sample(struct record *record, const struct dictionary *dictionary,
                       const struct sample *sample)
{
    cJSON *ids = cJSON_CreateArray();
    for (size_t i = 0; i < sample->n; i++)
        cJSON_AddItemToArray(ids, cJSON_CreateNumber((double)sample->calls[i]->id));
    char *text = json_finish(ids);
    record_add(record, "UPDATE dictionaries SET sample = ? WHERE dictionary = ?",
               VALUES(TEXT(text), TEXT(dictionary->id)));
    free(text);
    for (size_t i = 0; i < dictionary->n_entries; i++)
        add_examples(record, dictionary->id, dictionary->entries[i].label, sample);
}

void record_add_forgetting(struct record *record, const char *id)
{
    record_add(record, "DELETE FROM versions WHERE dictionary = ?", VALUES(TEXT(id)));
    record_add(record, "DELETE FROM edits WHERE dictionary = ? AND call IS NULL", VALUES(TEXT(id)));
}

void record_add_following(struct record *record, const struct dictionary_identity *identity)
{
    struct values values =
        VALUES(TEXT(identity->name), TEXT(preset_names[identity->preset]), TEXT(identity->id));
    record_add(record, "REPLACE INTO followed VALUES (?, ?, ?)", values);
    record_add(record,
               "UPDATE recordings SET dictionary = ?3 WHERE dictionary IS NULL AND preset = ?2 AND "
               "settings ->> '$.\"cage.dictionary\"' = ?1",
               values);
    record_add(record,
               "UPDATE calls SET dictionary = ?1 WHERE dictionary IS NULL AND recording IN (SELECT "
               "recording FROM recordings WHERE dictionary = ?1)",
               VALUES(TEXT(identity->id)));
}

static void refresh_call(struct record *record, uint64_t call)
{
    if (call)
        record_add(record,
                   "UPDATE calls SET "
                   "  user_label = (SELECT target FROM edits WHERE call = ?1 AND NOT undone "
                   "    AND action = 'relabel' ORDER BY edit DESC),"
                   "  user_rejected = (SELECT action = 'reject' FROM edits WHERE call = ?1 AND NOT "
                   "    undone AND action IN ('reject', 'accept') ORDER BY edit DESC) "
                   "WHERE call = ?1",
                   VALUES(WHOLE(call)));
}

void record_add_edit(struct record *record, const char *id, const struct edit *edit, double time_s)
{
    record_add(record, "INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)",
               VALUES(TEXT(id), WHOLE(edit->id), REAL(time_s), TEXT(action_names[edit->action]),
                      ID(edit->label), ID(edit->target), ID(edit->call), TEXT(edit->name)));
    refresh_call(record, edit->call);
}

void record_add_undo(struct record *record, const char *id, const struct edit *edit)
{
    record_add(record, "UPDATE edits SET undone = 1 WHERE dictionary = ? AND edit = ?",
               VALUES(TEXT(id), WHOLE(edit->id)));
    refresh_call(record, edit->call);
}

void record_add_curation(struct record *record, const char *id, const struct curation *curation)
{
    record_add(record, "DELETE FROM types WHERE dictionary = ?", VALUES(TEXT(id)));
    for (int label = 1; label < curation->next_label; label++) {
        const struct note *note = curation_note(curation, label);
        if (note->announced_as != label || note->name[0] || note->rejected)
            record_add(record, "INSERT INTO types VALUES (?, ?, ?, ?, ?)",
                       VALUES(TEXT(id), WHOLE(label), WHOLE(note->announced_as), TEXT(note->name),
                              WHOLE(note->rejected)));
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
    char *text = unpack(rows, 0, MOST_DICTIONARY_BYTES, &bytes);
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
            .id = (uint64_t)sqlite3_column_int64(rows, 0),
            .action = (enum action)index_of(database, row_text(rows, 1), action_names, N_ACTIONS),
            .label = sqlite3_column_int(rows, 2),
            .target = sqlite3_column_int(rows, 3),
            .call = (uint64_t)sqlite3_column_int64(rows, 4),
        };
        snprintf(edit.name, sizeof edit.name, "%s", row_text(rows, 5));
        history.last_edit_id = edit.id;
        if (!sqlite3_column_int(rows, 6))
            history_add_edit(&history, edit);
    }
    return history;
}

static size_t add_to_sample(struct database *database, sqlite3_stmt *rows, struct sample *sample)
{
    size_t count = 0;
    for (struct patch patch; database_row(database, rows) && row_patch(database, rows, &patch);
         count++) {
        struct sampled_call *call = NEW(struct sampled_call);
        call->id = (uint64_t)sqlite3_column_int64(rows, 0);
        call->patch = patch;
        sample_add(sample, call);
    }
    return count;
}

void stored_learned_sample(struct database *database, const char *id, struct sample *sample)
{
    add_to_sample(database,
                  database_query(database,
                                 "SELECT " PATCH_COLUMNS_SQL
                                 " FROM calls JOIN patches USING (call) "
                                 "WHERE call IN (SELECT value FROM dictionaries, json_each(sample) "
                                 "  WHERE dictionary = ?) ORDER BY call",
                                 VALUES(TEXT(id))),
                  sample);
}

size_t stored_sample(struct database *database, const char *id, uint64_t last_call, size_t most,
                     struct sample *sample)
{
    stored_learned_sample(database, id, sample);
    uint64_t last_sampled = sample->n ? sample->calls[sample->n - 1]->id : 0;
    return add_to_sample(
        database,
        database_query(database,
                       "SELECT * FROM (SELECT " PATCH_COLUMNS_SQL " FROM calls JOIN patches USING "
                       "(call) WHERE dictionary = ? AND call > ? AND call <= ? "
                       "ORDER BY call DESC LIMIT ?) ORDER BY call",
                       VALUES(TEXT(id), WHOLE(last_sampled), WHOLE(last_call), WHOLE(most))),
        sample);
}

void stored_even_sample(struct database *database, const char *id, size_t most,
                        struct sample *sample)
{
    add_to_sample(
        database,
        database_query(database,
                       "WITH ranked AS (SELECT call, row_number() OVER (ORDER BY call) AS rank, "
                       "  count(*) OVER () AS n FROM calls WHERE dictionary = ?1) "
                       "SELECT " PATCH_COLUMNS_SQL " FROM calls JOIN patches USING (call) "
                       "WHERE call IN (SELECT call FROM ranked "
                       "  WHERE rank * ?2 / n > (rank - 1) * ?2 / n) ORDER BY call",
                       VALUES(TEXT(id), WHOLE(most))),
        sample);
}
