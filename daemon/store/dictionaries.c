#include "daemon/store/dictionaries.h"

#include "daemon/store/packing.h"
#include "daemon/store/recordings.h"
#include "daemon/store/relabelling.h"
#include "daemon/system/log.h"
#include "proto/dictionary_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool identity_is_named(const struct dictionary_identity *identity, const char *wanted)
{
    return !wanted[0] || strcmp(wanted, identity->id) == 0 ||
           strcasecmp(wanted, identity->name) == 0;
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
    char *text = dictionary_file_write(dictionary, preset, NULL, NULL);
    struct value body = pack(text, strlen(text));
    transaction_add(
        transaction,
        "REPLACE INTO versions (dictionary, version, seq, time, body) "
        "VALUES (?, ?, ?, ?, ?)",
        VALUES(TEXT(dictionary->id), WHOLE(dictionary->version), SEQ, REAL(time_s), body));
    free((void *)body.data);
    free(text);
    for (size_t i = 0; i < dictionary->n_changes; i++) {
        struct change change = dictionary->changes[i];
        transaction_add(
            transaction,
            "INSERT INTO lineage "
            "  (dictionary, version, change, from_label, to_label, to_is_new, is_users, time) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, 0))",
            VALUES(TEXT(dictionary->id), WHOLE(dictionary->version),
                   TEXT(change_names[change.kind]), ID(change.from), ID(change.to),
                   WHOLE(change.to_is_new), WHOLE(change.is_users), REAL(change.time_s)));
    }
}

void transaction_drop_versions(struct transaction *transaction, const char *id)
{
    transaction_add(transaction, "DELETE FROM versions WHERE dictionary = ?", VALUES(TEXT(id)));
    transaction_add(transaction, "DELETE FROM effects WHERE dictionary = ? AND audio IS NULL",
                    VALUES(TEXT(id)));
    transaction_add(transaction, "DELETE FROM changes WHERE dictionary = ? AND audio IS NULL",
                    VALUES(TEXT(id)));
}

void transaction_add_hub_dictionary(struct transaction *transaction,
                                    const struct dictionary_identity *identity)
{
    struct values values =
        VALUES(TEXT(identity->name), TEXT(preset_names[identity->preset]), TEXT(identity->id));
    transaction_add(transaction,
                    "REPLACE INTO followed (name, preset, dictionary) VALUES (?, ?, ?)", values);
    transaction_add(
        transaction,
        "UPDATE recordings SET dictionary = ?3 WHERE dictionary IS NULL AND preset = ?2 "
        "  AND settings ->> '$.\"cage.dictionary\"' = ?1",
        values);
    transaction_add(transaction,
                    "UPDATE calls SET dictionary = ?1 WHERE dictionary IS NULL "
                    "  AND recording IN (SELECT recording FROM recordings WHERE dictionary = ?1)",
                    VALUES(TEXT(identity->id)));
    transaction_note_calls_added(transaction);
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
        identity->preset = row_preset(database, rows, 2);
        identity->imported = sqlite3_column_int(rows, 3);
    }
    return identities;
}

struct issued stored_issued(struct database *database, const char *id)
{
    uint64_t version = database_whole(
        database, "SELECT max(version) FROM versions WHERE dictionary = ?", VALUES(TEXT(id)));
    uint64_t label = database_whole(
        database, "SELECT max(to_label) FROM lineage WHERE dictionary = ?", VALUES(TEXT(id)));
    return (struct issued){.version = (int)version, .next_label = 1 + (int)label};
}

struct dictionary *stored_dictionary(struct database *database, const char *id)
{
    sqlite3_stmt *rows = database_query(
        database, "SELECT body, version FROM versions WHERE dictionary = ? ORDER BY version DESC",
        VALUES(TEXT(id)));
    struct dictionary *dictionary = NULL;
    while (!dictionary && database_row(database, rows)) {
        char *text = unpack(rows, 0, MAX_DICTIONARY_BYTES, &(size_t){0});
        struct dictionary_file file = {0};
        struct error error = {"it is damaged"};
        if (!text || !dictionary_file_read(text, &file, &error))
            log_warning("version %d of the dictionary %s is passed over: %s",
                        sqlite3_column_int(rows, 1), id, error.message);
        dictionary = dictionary_retain(file.dictionary);
        dictionary_file_free(&file);
        free(text);
    }
    sqlite3_reset(rows);
    return dictionary;
}

char *stored_hub_dictionary(struct database *database, const char *name, enum preset preset)
{
    return database_text(database, "SELECT dictionary FROM followed WHERE name = ? AND preset = ?",
                         VALUES(TEXT(name), TEXT(preset_names[preset])));
}

void stored_lineage(struct database *database, const char *id,
                    void (*visit)(void *user, const struct lineage_link *link), void *user)
{
    sqlite3_stmt *rows =
        database_query(database,
                       "SELECT version, from_label, to_label, change, time FROM lineage "
                       "WHERE dictionary = ? ORDER BY rowid",
                       VALUES(TEXT(id)));
    while (database_row(database, rows))
        visit(user, &(struct lineage_link){.version = sqlite3_column_int(rows, 0),
                                           .from_label = sqlite3_column_int(rows, 1),
                                           .to_label = sqlite3_column_int(rows, 2),
                                           .change = row_text(rows, 3),
                                           .time_s = row_number(rows, 4)});
}
