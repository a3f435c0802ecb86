#include "daemon/store/merging.h"

#include "daemon/system/embedded.h"
#include "proto/correction.h"

#include <stdlib.h>

extern const struct embedded_file store_scripts[];

#define CHANNEL_BITS_SQL(table) "coalesce(" table ".channel_bits, 1 << (" table ".channel - 1))"
#define BASENAME_SQL(path) "replace(" path ", rtrim(" path ", replace(" path ", '/', '')), '')"
#define IS_LIVE_SQL "(SELECT is_live FROM other.store_kind)"

/* Each of these queries gives a reason, if there is one, why `other` cannot be added. */
/* clang-format off */
static const char *const objections[] = {
    "SELECT 'results of analyze and state folders cannot be mixed' FROM main.store_kind "
    "WHERE is_live <> " IS_LIVE_SQL " AND EXISTS (SELECT * FROM main.recordings)",

    /* Different files can be equally silent, so those count as one only if they have one name.
     * Without both hashes, the same audio is known by having a call at the very same time. */
    "SELECT printf('%s is in %s too%s, and would count twice', b.source, a.folder, "
    "  iif(a.source = b.source, '', ', as ' || a.source)) "
    "FROM other.recordings AS b CROSS JOIN merged_recordings AS a USING (fingerprint) "
    "WHERE a.channel_bits & " CHANNEL_BITS_SQL("b")
    "  AND (" BASENAME_SQL("a.source") " = " BASENAME_SQL("b.source")
    "    OR EXISTS (SELECT * FROM other.calls WHERE recording = b.recording)) "
    "  AND coalesce(a.hash = b.hash, a.path = b.path OR EXISTS (SELECT * FROM other.calls AS own "
    "    JOIN main.calls AS twin USING (onset_s) "
    "    WHERE own.recording = b.recording AND twin.recording = a.recording))",

    "SELECT printf('%s is in %s too, and would count twice', source, a.folder) "
    "FROM other.recordings AS b CROSS JOIN merged_recordings AS a USING (source, start_time) "
    "WHERE NOT " IS_LIVE_SQL " AND a.channel_bits & " CHANNEL_BITS_SQL("b")
    "  AND (b.fingerprint IS NULL OR a.fingerprint IS NULL)",

    "SELECT 'an earlier one has a cage ' || cage || ' too, at the same time' FROM ("
    "  SELECT cage, min(from_time) AS first, max(to_time) AS last "
    "  FROM other.listening JOIN other.recordings USING (recording) WHERE " IS_LIVE_SQL
    "  GROUP BY cage) "
    "CROSS JOIN main.recordings USING (cage) CROSS JOIN main.listening USING (recording) "
    "WHERE from_time < last AND to_time > first",

    "SELECT 'it shares the dictionary ' || dictionary || ' with an earlier one, ' "
    "  || 'but the types have been named, merged or rejected differently' FROM ("
    "  SELECT * FROM (SELECT * FROM main.types EXCEPT SELECT * FROM other.types) UNION ALL "
    "  SELECT * FROM (SELECT * FROM other.types EXCEPT SELECT * FROM main.types)) "
    "WHERE (SELECT dropped IS NULL FROM part) AND dictionary IN ("
    "  SELECT dictionary FROM main.dictionaries INTERSECT SELECT dictionary FROM other.dictionaries)",

#define LAST_NAMES_SQL(schema)                                                                     \
    "(SELECT max(change), dictionary, label, name, time FROM " schema ".changes "                  \
    " WHERE audio IS NULL AND action = 'name' AND NOT undone GROUP BY 2, 3)"
    "SELECT printf('it calls type %d of %s \"%s\", and an earlier one calls it \"%s\"; ' "
    "  || 'give it one name in both', label, dictionary, b.name, a.name) "
    "FROM " LAST_NAMES_SQL("other") " AS b JOIN " LAST_NAMES_SQL("main") " AS a "
    "  USING (dictionary, label) JOIN other.dictionaries USING (dictionary) "
    "WHERE imported AND a.name <> b.name "
    "  AND b.time NOT IN (SELECT time FROM main.changes WHERE audio IS NULL)",
};
/* clang-format on */

#define NEW_DICTIONARY_SQL                                                                         \
    "dictionary NOT IN (SELECT dictionary FROM main.dictionaries) "                                \
    "AND dictionary NOT IN (SELECT value FROM part, json_each(dropped))"
#define OWN_LOG_SQL "NOT EXISTS (SELECT * FROM spoken_for WHERE audio = own.audio)"
#define SPOKEN_FOR_SQL "SELECT * FROM other.recordings CROSS JOIN spoken_for USING (audio)"
#define OWN_RECORDING_SQL                                                                          \
    "NOT EXISTS (" SPOKEN_FOR_SQL " WHERE coalesce(recording = own.recording, 1))"

/* These are the tables, each with a condition for the rows to copy. The rest of a store is worked
 * out from them. `dictionaries` comes last, since it tells the others what is new. */
static const char *const tables[][2] = {
    {"recordings", "1"},
    {"events", "type NOT IN ('dictionary', 'notice') OR (SELECT dropped IS NULL FROM part)"},
    {"listening", "1"},
    {"sensitivity", "1"},
    {"gaps", "1"},
    {"calls", "1"},
    {"patches", "1"},
    {"decisions", "1"},
    {"rules", "rule NOT IN (SELECT rule FROM main.rules)"},
    {"pulses", "1"},
    {"checked", OWN_RECORDING_SQL},
    {"marks", OWN_RECORDING_SQL},
    {"clocks", OWN_RECORDING_SQL},
    {"trials", "NOT EXISTS (" SPOKEN_FOR_SQL ")"},
    {"remote_cages", "cage NOT IN (SELECT cage FROM main.remote_cages)"},
    /* Stores that share a dictionary may share some of its changes, which are known by their time.
     */
    {"changes",
     OWN_LOG_SQL " AND (audio NOT NULL OR dictionary IS NULL "
                 "  OR (dictionary NOT IN (SELECT dictionary FROM main.dictionaries) "
                 "    AND NOT EXISTS (" SPOKEN_FOR_SQL ")) "
                 "  OR (dictionary IN (SELECT dictionary FROM main.dictionaries) "
                 "    AND action <> '" IMPORT_ACTION "' "
                 "    AND time NOT IN (SELECT time FROM main.changes WHERE audio IS NULL)))"},
    {"effects", OWN_LOG_SQL " AND EXISTS (SELECT * FROM main.changes "
                            "  WHERE change = own.change + (SELECT change FROM part))"},
    {"examples", "dictionary NOT IN (SELECT value FROM part, json_each(dropped))"},
    {"versions", "(dictionary, version) NOT IN (SELECT dictionary, version FROM main.versions) "
                 "AND dictionary NOT IN (SELECT value FROM part, json_each(dropped))"},
    {"lineage", NEW_DICTIONARY_SQL},
    {"types", NEW_DICTIONARY_SQL},
    {"dictionaries", NEW_DICTIONARY_SQL},
};

static void copy_table(struct database *database, const char *table, const char *condition)
{
    char *sql =
        database_text(database,
                      "SELECT printf('INSERT INTO main.%s (%s) SELECT %s FROM other.%s AS own "
                      "  WHERE %s', ?1, group_concat(columns.name), "
                      "  group_concat(coalesce(expression, columns.name)), ?1, ?2) "
                      "FROM pragma_table_info(?1, 'main') AS columns LEFT JOIN rewritten "
                      "  ON rewritten.name = columns.name AND coalesce(table_name = ?1, 1)",
                      VALUES(TEXT(table), TEXT(condition)));
    if (sql)
        database_script(database, sql);
    free(sql);
}

/* This is the last number that a store has given out. analyze gives numbers to sounds that it then
 * takes back, and they count so that calls are numbered as in one run. A daemon's counter runs
 * ahead, and there such a sound has its number only in the decisions. */
#define LAST_CALL_SQL(schema)                                                                      \
    "max((SELECT coalesce(max(call), 0) FROM " schema ".calls), "                                  \
    "  (SELECT coalesce(max(call), 0) FROM " schema ".decisions), "                                \
    "  (SELECT coalesce(max(value) - 1, 0) FROM " schema ".meta, " schema ".store_kind "           \
    "    WHERE key = 'next_call' AND NOT is_live))"

static void note_recordings(struct database *database, const char *folder, uint64_t after)
{
    database_run(
        database,
        "INSERT INTO merged_recordings (recording, folder, source, path, hash, "
        "  fingerprint, start_time, channel_bits) "
        "SELECT recording, ?, source, path, hash, fingerprint, start_time, " CHANNEL_BITS_SQL(
            "own") " FROM main.recordings AS own WHERE recording > ?",
        VALUES(TEXT(folder), WHOLE(after)));
}

/* A trial that was never stopped must not run on into a later store of its cage. */
static void end_trials(struct database *database, uint64_t after_recording)
{
    database_run(database,
                 "UPDATE main.trials SET to_shift_s = from_shift_s, to_time = ("
                 "  SELECT max(to_time) FROM main.listening JOIN main.recordings USING (recording) "
                 "  WHERE cage = trials.cage AND recording > ?) WHERE to_time IS NULL",
                 VALUES(WHOLE(after_recording)));
}

void merging_begin(struct database *database, const char *folder)
{
    /* A merge that is cut off begins again, so these commits need not outlive a power cut. */
    database_script(database, "PRAGMA synchronous = NORMAL");
    database_script(database, embedded_find(store_scripts, "merging.sql")->text);
    database_script(database, "INSERT INTO part (call) SELECT " LAST_CALL_SQL("main"));
    note_recordings(database, folder, 0);
    end_trials(database, 0);
}

void merging_leave_log_of(struct database *database, const char *audio)
{
    database_run(database, "INSERT OR IGNORE INTO spoken_for (audio) VALUES (?)",
                 VALUES(TEXT(audio)));
}

static void describe_part(struct database *database, struct merged_part *part)
{
    database_run(database,
                 "UPDATE part SET folder = ?, dropped = ?, "
                 "  recording = (SELECT coalesce(max(recording), 0) FROM main.recordings), "
                 "  seq = (SELECT coalesce(max(seq), 0) FROM main.events), "
                 "  change = (SELECT coalesce(max(change), 0) FROM main.changes), "
                 "  mark = (SELECT coalesce(max(mark), 0) FROM main.marks), "
                 "  trial = (SELECT coalesce(max(trial), 0) FROM main.trials)",
                 VALUES(TEXT(part->folder), TEXT(part->dropped_dictionaries)));
    part->calls_before = database_whole(database, "SELECT call FROM part", NO_VALUES);
    part->recordings_before = database_whole(database, "SELECT recording FROM part", NO_VALUES);
    part->has_left_log = database_has_row(database, SPOKEN_FOR_SQL, NO_VALUES);
    database_script(database,
                    "DELETE FROM renamed_audio; INSERT INTO renamed_audio (audio, new_audio) "
                    "SELECT audio, iif(audio LIKE 'opening %' OR path IS NULL, "
                    "  'opening ' || (own.recording + part.recording), audio || ' ' || path) "
                    "FROM other.recordings AS own, part WHERE audio LIKE 'opening %' "
                    "  OR EXISTS (SELECT * FROM main.recordings WHERE audio = own.audio)");
}

static void copy_part(struct database *database, const struct merged_part *part, size_t n_tables)
{
    for (size_t i = 0; i < n_tables; i++)
        copy_table(database, tables[i][0], tables[i][1]);
    note_recordings(database, part->folder, part->recordings_before);
    end_trials(database, part->recordings_before);
    database_script(database, "UPDATE part SET call = call + " LAST_CALL_SQL("other"));
    database_script(database,
                    "REPLACE INTO main.meta (key, value) SELECT 'next_call', call + 1 FROM part "
                    "UNION ALL SELECT 'next_recording', max(recording) + 1 FROM main.recordings "
                    "UNION ALL SELECT 'unread_files', total(value) FROM ("
                    "  SELECT * FROM main.meta UNION ALL SELECT * FROM other.meta) "
                    "WHERE key = 'unread_files'");
}

static bool add(struct database *database, struct database *other, struct merged_part *part,
                size_t n_tables, struct error *error)
{
    database_attach(database, other);
    /* One transaction also holds the other store still while a daemon writes to it. */
    database_script(database, "BEGIN");
    describe_part(database, part);
    char *objection = NULL;
    for (size_t i = 0; !objection && i < COUNT_OF(objections); i++)
        objection = database_text(database, objections[i], NO_VALUES);
    if (!objection)
        copy_part(database, part, n_tables);
    database_script(database, "COMMIT; DETACH other");
    bool is_added = !database_check(database, error) &&
                    (!objection || error_set(error, "%.200s: %.550s", part->folder, objection));
    free(objection);
    return is_added;
}

bool merging_add(struct database *database, struct database *other, struct merged_part *part,
                 struct error *error)
{
    return add(database, other, part, COUNT_OF(tables), error);
}

bool merging_try(struct database *database, struct database *other, const char *folder,
                 struct error *error)
{
    return add(database, other, &(struct merged_part){folder, "[]"}, 1, error);
}
