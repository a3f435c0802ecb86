#include "daemon/store/earlier_store.h"

#include "daemon/store/stretches.h"
#include "daemon/store/trials.h"
#include "daemon/system/embedded.h"

#include <assert.h>
#include <stdio.h>

extern const struct embedded_file store_scripts[];

enum {
    MAX_COPIED_COLUMNS = 16,
};

/* The columns of each row that `select` gives in the earlier store are the values of `insert`. */
struct copying {
    const char *select, *insert;
};

static struct values values_of_row(sqlite3_stmt *row, struct value values[MAX_COPIED_COLUMNS])
{
    int n = sqlite3_column_count(row);
    assert(n <= MAX_COPIED_COLUMNS);
    for (int i = 0; i < n; i++) {
        int type = sqlite3_column_type(row, i);
        const void *blob = type == SQLITE_BLOB ? sqlite3_column_blob(row, i) : NULL;
        values[i] = type == SQLITE_INTEGER ? WHOLE(sqlite3_column_int64(row, i))
                    : type == SQLITE_FLOAT ? REAL(row_number(row, i))
                    : blob                 ? BLOB(blob, (size_t)sqlite3_column_bytes(row, i))
                                           : TEXT(row_text(row, i));
    }
    return (struct values){values, (size_t)n};
}

/* Inserts through the transaction, or if that is NULL at once into the database. */
static void copy_rows(const struct copying *copyings, size_t n, struct database *earlier,
                      struct transaction *transaction, struct database *database)
{
    struct value values[MAX_COPIED_COLUMNS];
    for (size_t i = 0; i < n; i++)
        for (sqlite3_stmt *rows = database_query(earlier, copyings[i].select, NO_VALUES);
             database_row(earlier, rows);)
            if (transaction)
                transaction_add(transaction, copyings[i].insert, values_of_row(rows, values));
            else
                database_run(database, copyings[i].insert, values_of_row(rows, values));
}

/* A dictionary that only its own file has edited is simply imported again. */
#define EDITED_SQL                                                                                 \
    "dictionary IN (SELECT effects.dictionary FROM effects JOIN changes USING (change) "           \
    "WHERE action <> '" IMPORT_ACTION "')"
#define KEPT_CHANGES_SQL "WHERE action <> '" IMPORT_ACTION "' OR " EDITED_SQL
#define SLOTS_4 "?, ?, ?, ?"
#define SLOTS_8 SLOTS_4 ", " SLOTS_4
#define AS_THEY_ARE(table, columns, slots, rest)                                                   \
    {                                                                                              \
        "SELECT " columns " FROM " table " " rest,                                                 \
            "INSERT INTO " table " (" columns ") VALUES (" slots ")"                               \
    }

void transaction_copy_log(struct transaction *transaction, struct database *earlier)
{
    static const struct copying copyings[] = {
        AS_THEY_ARE("changes",
                    "change, time, action, author, fixed, undone, redo_order, undone_by, "
                    "audio, from_s, to_s, dictionary, label, target, name, part_of",
                    SLOTS_8 ", " SLOTS_8, KEPT_CHANGES_SQL),
        AS_THEY_ARE(
            "effects", "change, effect, audio, from_s, to_s, call, dictionary, label, target, name",
            SLOTS_8 ", ?, ?",
            "WHERE change IN (SELECT change FROM changes " KEPT_CHANGES_SQL ") ORDER BY rowid"),
        AS_THEY_ARE("dictionaries", "dictionary, name, preset, imported", SLOTS_4,
                    "WHERE " EDITED_SQL),
        {"SELECT dictionary, version, time, body FROM versions WHERE " EDITED_SQL,
         "INSERT INTO versions (seq, dictionary, version, time, body) VALUES (0, " SLOTS_4 ")"},
        AS_THEY_ARE("lineage",
                    "dictionary, version, change, from_label, to_label, to_is_new, is_users, time",
                    SLOTS_8, "WHERE " EDITED_SQL " ORDER BY rowid"),
        AS_THEY_ARE("types", "dictionary, label, announced_as, name, rejected, has_ended",
                    SLOTS_4 ", ?, ?", "WHERE " EDITED_SQL),
        AS_THEY_ARE("trials", TRIAL_COLUMNS_SQL, SLOTS_8, ""),
        AS_THEY_ARE("removed_marks", "mark, cage, time, text", SLOTS_4, ""),
    };
    copy_rows(copyings, COUNT_OF(copyings), earlier, transaction, NULL);
}

/* A mark keeps its number, unless one from a part of a merge has taken that. */
#define FREE_MARK_SQL "iif(EXISTS (SELECT * FROM marks WHERE mark = ?1), NULL, ?1)"

void transaction_copy_marks(struct transaction *transaction, struct database *earlier)
{
    static const struct copying copyings[] = {
        {"SELECT mark, cage, time, text FROM marks WHERE recording IS NULL",
         "INSERT INTO marks (mark, cage, time, text) VALUES (" FREE_MARK_SQL ", ?, ?, ?)"},
        {"SELECT mark, text, at_s, clock, audio FROM marks JOIN recordings USING (recording)",
         "INSERT INTO marks (mark, text, at_s, clock, recording, cage, time) "
         "SELECT " FREE_MARK_SQL ", ?2, ?3, ?4, recording, cage, " TIME_AT_SQL(
             "recordings.recording", "?3") " FROM recordings WHERE audio = ?5"},
        {"SELECT clock, from_s, to_s, clock_s, rate, audio FROM clocks JOIN recordings USING (recording)",
         "INSERT INTO clocks (clock, from_s, to_s, clock_s, rate, recording) "
         "SELECT " SLOTS_4 ", ?, recording FROM recordings WHERE audio = ?"},
    };
    copy_rows(copyings, COUNT_OF(copyings), earlier, transaction, NULL);
}

#define UNUSED_SQL "dictionary NOT IN (SELECT dictionary FROM recordings WHERE dictionary NOT NULL)"

void transaction_drop_unused_dictionaries(struct transaction *transaction)
{
    static const char *const statements[] = {
        "DELETE FROM effects WHERE audio IS NULL AND " UNUSED_SQL,
        "DELETE FROM changes WHERE audio IS NULL AND dictionary NOT NULL AND " UNUSED_SQL,
        "DELETE FROM types WHERE " UNUSED_SQL,
        "DELETE FROM lineage WHERE " UNUSED_SQL,
        "DELETE FROM versions WHERE " UNUSED_SQL,
        "DELETE FROM dictionaries WHERE " UNUSED_SQL,
    };
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        transaction_add(transaction, statements[i], NO_VALUES);
}

void earlier_calls_begin(struct database *database)
{
    database_script(database, embedded_find(store_scripts, "earlier_calls.sql")->text);
}

/* The recordings of a part are known by their numbers, since a merge may rename their audio. */
#define NEW_AUDIO_SQL                                                                              \
    "coalesce((SELECT audio FROM recordings, loaded WHERE recording = ?2 + recordings_before), ?1)"

void earlier_calls_load(struct database *database, struct database *earlier,
                        const struct merged_part *part)
{
    static const struct copying copyings[] = {
        {"SELECT audio, recording, source, "
         "  (SELECT count(*) FROM changes WHERE audio = own.audio AND NOT undone), "
         "  (SELECT count(*) FROM marks WHERE recording = own.recording), "
         "  (SELECT count(DISTINCT clock) FROM clocks WHERE recording = own.recording), "
         "  (SELECT count(*) FROM pulses WHERE recording = own.recording) FROM recordings AS own",
         "INSERT OR IGNORE INTO earlier_recordings "
         "  (audio, source, n_changes, n_marks, n_clocks, n_pulses, part) "
         "SELECT " NEW_AUDIO_SQL ", ?, " SLOTS_4 ", recordings_before FROM loaded"},
        {"SELECT audio, recording, onset_s, offset_s, calls.dictionary, calls.label, calls.name, "
         "  name_from, rejected_for, user_label, types.name, EXISTS (SELECT * FROM types AS part "
         "    WHERE dictionary = calls.dictionary AND announced_as = calls.label "
         "      AND part.label <> announced_as) "
         "FROM labelled_calls AS calls JOIN recordings USING (recording) "
         "LEFT JOIN types ON types.dictionary = calls.dictionary AND types.label = calls.label",
         "INSERT INTO earlier_calls (audio, onset_s, offset_s, dictionary, label, name, name_from, "
         "  rejected_for, user_label, type_name, is_merged) "
         "SELECT audio, ?3, " SLOTS_4 ", ?, ?, ?, ?, ? FROM earlier_recordings, loaded "
         "WHERE audio = " NEW_AUDIO_SQL " AND part IS recordings_before"},
    };
    database_script(database, "BEGIN");
    database_run(database, "UPDATE loaded SET recordings_before = ?",
                 VALUES(part ? WHOLE(part->recordings_before) : ID(0)));
    copy_rows(copyings, COUNT_OF(copyings), earlier, NULL, database);
    database_script(database, "COMMIT");
}

void earlier_types_match(struct database *database)
{
    database_script(
        database,
        "DROP TABLE IF EXISTS heirs; CREATE TEMP TABLE heirs AS SELECT * FROM found_heirs");
}

void earlier_type_edits(struct database *database, const char *dictionary, struct history *history)
{
    history_read_edits(
        history, database,
        "SELECT 0, action, label, target, name FROM inherited_edits WHERE dictionary = ?",
        VALUES(TEXT(dictionary)));
}

void earlier_call_effects(struct database *database,
                          void (*visit)(void *user, uint64_t recording, struct effect effect),
                          void *user)
{
    sqlite3_stmt *rows = database_query(database, "SELECT * FROM inherited_effects", NO_VALUES);
    while (database_row(database, rows)) {
        struct effect effect = {
            .call = row_whole(rows, 1),
            .span = {row_number(rows, 2), row_number(rows, 3)},
            .kind = (enum effect_kind)row_choice(database, rows, 4, effect_names, N_EFFECT_KINDS),
            .label = sqlite3_column_int(rows, 5)};
        snprintf(effect.name, sizeof effect.name, "%s", row_text(rows, 6));
        visit(user, row_whole(rows, 0), effect);
    }
}

void earlier_losses(struct database *database, void (*visit)(const char *format, ...))
{
    for (sqlite3_stmt *rows = database_query(database, "SELECT * FROM losses", NO_VALUES);
         database_row(database, rows);)
        visit("%s", row_text(rows, 0));
}
