/* Makes several stores one, in a temporary copy, so that the rest of a study reads only one. */
#include "daemon/engine/current_store.h"
#include "daemon/store/open.h"
#include "daemon/store/progress.h"
#include "daemon/study/study.h"

#include <stdlib.h>

/* Each of these queries gives a reason, if there is one, why the store `other` cannot be merged
 * with the stores so far. */
static const char same_audio_sql[] =
    "SELECT b.source || ' is in an earlier one too, and would count twice' "
    "FROM other.recordings AS b JOIN main.recordings AS a USING (fingerprint, channel) "
    "WHERE EXISTS (SELECT * FROM other.calls WHERE recording = b.recording) "
    /* Without both hashes, the same audio is known by having a call at the very same time. */
    "  AND coalesce(a.hash = b.hash, EXISTS (SELECT * FROM other.calls AS own "
    "    JOIN main.calls AS twin USING (onset_s) "
    "    WHERE own.recording = b.recording AND twin.recording = a.recording)) "
    "UNION ALL SELECT source || ' is in an earlier one too, and would count twice' "
    "FROM other.recordings AS b JOIN main.recordings AS a USING (source, channel, start_time) "
    "WHERE ? AND (b.fingerprint IS NULL OR a.fingerprint IS NULL)";

static const char same_cage_sql[] =
    "SELECT 'an earlier one has a cage ' || cage || ' too, at the same time' FROM ("
    "  SELECT cage, min(from_time) AS first, max(to_time) AS last "
    "  FROM other.listening JOIN other.recordings USING (recording) GROUP BY cage) "
    "JOIN main.recordings USING (cage) JOIN main.listening USING (recording) "
    "WHERE from_time < last AND to_time > first";

static const char other_edits_sql[] =
    "SELECT 'it shares the dictionary ' || dictionary || ' with an earlier one, ' "
    "  || 'but the types have been named, merged or rejected differently' FROM ("
    "  SELECT * FROM (SELECT * FROM main.types EXCEPT SELECT * FROM other.types) UNION ALL "
    "  SELECT * FROM (SELECT * FROM other.types EXCEPT SELECT * FROM main.types)) "
    "WHERE dictionary IN (SELECT dictionary FROM main.dictionaries "
    "  INTERSECT SELECT dictionary FROM other.dictionaries)";

/* Returns NULL if there is none. The caller frees it. */
static char *find_objection(const struct study *study)
{
    struct database *database = study->database;
    char *found = database_text(database, same_audio_sql, VALUES(WHOLE(study->rules->has_files)));
    if (!found && study->rules->has_named_cages)
        found = database_text(database, same_cage_sql, NO_VALUES);
    return found ? found : database_text(database, other_edits_sql, NO_VALUES);
}

#define NEW_DICTIONARY "dictionary NOT IN (SELECT dictionary FROM main.dictionaries)"

/* The tables that reports and exports read, each with a condition for the rows to copy. A table
 * comes after those that it refers to. */
static const char *const tables[][2] = {
    {"events", "1"},
    {"recordings", "1"},
    {"listening", "1"},
    {"sensitivity", "1"},
    {"gaps", "1"},
    {"calls", "1"},
    {"patches", "1"},
    {"decisions", "1"},
    {"rules", "rule NOT IN (SELECT rule FROM main.rules)"},
    {"trials", "1"},
    {"marks", "1"},
    {"pulses", "1"},
    {"clocks", "1"},
    {"examples", "1"},
    {"remote_cages", "cage NOT IN (SELECT cage FROM main.remote_cages)"},
    {"versions", "(dictionary, version) NOT IN (SELECT dictionary, version FROM main.versions)"},
    {"lineage", NEW_DICTIONARY},
    {"changes", "audio IS NULL AND " NEW_DICTIONARY},
    {"effects", "audio IS NULL AND " NEW_DICTIONARY},
    {"types", NEW_DICTIONARY},
    {"dictionaries", NEW_DICTIONARY},
};

/* Adds to each column that temp.shifts names, so that no number is used twice. */
static void copy_table(struct database *database, const char *table, const char *condition)
{
    char *sql = database_text(
        database,
        "SELECT printf('INSERT INTO main.%s (%s) SELECT %s FROM other.%s WHERE %s', ?1, "
        "  group_concat(name), group_concat(name || iif(type = 'INTEGER' AND shift, ' + ' || shift, '')), "
        "  ?1, ?2) "
        "FROM pragma_table_info(?1, 'main') LEFT JOIN shifts USING (name)",
        VALUES(TEXT(table), TEXT(condition)));
    if (sql)
        database_script(database, sql);
    free(sql);
}

static void copy_tables(const struct study *study, struct study_part *part)
{
    struct database *database = study->database;
    /* A call that was retracted has its number only in the decisions. */
    database_script(database,
                    "CREATE TEMP TABLE shifts AS "
                    "SELECT column1 AS name, shift FROM (VALUES ('call'), ('from_call')), ("
                    "  SELECT max(call) AS shift FROM ("
                    "    SELECT max(call) AS call FROM main.calls "
                    "    UNION ALL SELECT max(call) FROM main.decisions)) "
                    "UNION ALL SELECT 'recording', max(recording) FROM main.recordings "
                    "UNION ALL SELECT 'seq', max(seq) FROM main.events "
                    "UNION ALL SELECT 'trial', max(trial) FROM main.trials "
                    "UNION ALL SELECT 'mark', max(mark) FROM main.marks "
                    "UNION ALL SELECT 'change', max(change) FROM main.changes");
    /* No correction is replayed here, so nothing needs to know a recording by its audio. */
    database_script(database, "UPDATE other.recordings SET audio = NULL");
    const char *shift_sql = "SELECT total(shift) FROM shifts WHERE name = ?";
    part->calls_before = database_whole(database, shift_sql, VALUES(TEXT("call")));
    part->recordings_before = database_whole(database, shift_sql, VALUES(TEXT("recording")));
    /* Files of one name in two results are not one animal. */
    if (study->rules->has_files)
        database_run(database,
                     "UPDATE other.recordings SET source = coalesce(path, ? || '/' || source) "
                     "WHERE source IN (SELECT source FROM main.recordings)",
                     VALUES(TEXT(part->folder)));
    database_run(database,
                 "UPDATE other.dictionaries SET sample = "
                 "(SELECT json_group_array(value + ?) FROM json_each(sample))",
                 VALUES(WHOLE(part->calls_before)));
    /* A trial that was never stopped must not run on into the next store of that cage. */
    database_script(
        database,
        "UPDATE other.trials SET to_shift_s = from_shift_s, to_time = ("
        "  SELECT max(to_time) FROM other.listening JOIN other.recordings USING (recording) "
        "  WHERE cage = trials.cage) WHERE to_time IS NULL;"
        "UPDATE main.trials SET to_shift_s = from_shift_s, to_time = ("
        "  SELECT max(to_time) FROM main.listening JOIN main.recordings USING (recording) "
        "  WHERE cage = trials.cage) WHERE to_time IS NULL");
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        copy_table(database, tables[i][0], tables[i][1]);
}

static bool merge_copy(const struct study *study, struct study_part *part, const char *path,
                       struct error *error)
{
    struct database *database = study->database;
    database_script(database, "PRAGMA foreign_keys = OFF");
    database_run(database, "ATTACH ? AS other", VALUES(TEXT(path)));
    char *objection = find_objection(study);
    bool is_well =
        !database_check(database, error) &&
        (!objection || error_set(error, "--from %.300s: %.500s", part->folder, objection));
    free(objection);
    if (is_well)
        copy_tables(study, part);
    if (!is_well || database_check(database, error))
        return false;
    database_script(database, "DROP TABLE shifts; DETACH other");
    return !database_check(database, error);
}

bool study_merge_part(struct study *study, struct study_part *part, struct error *error)
{
    char scratch[TEXT_BYTES];
    if (!folder_make_temporary(scratch, sizeof scratch, error))
        return false;
    char *path = memory_format("%s/" STORE_FILE, scratch);
    /* The store is copied first, because a copy holds still while a daemon writes. */
    struct database *other = store_copy_current(part->folder, scratch, part->config, error)
                                 ? database_open_to_read(scratch, error)
                                 : NULL;
    bool is_fit =
        other && stored_check_finished(other, part->folder, error) &&
        (study_rules_for(other) == study->rules ||
         error_set(error, "--from %.300s: results of analyze and state folders cannot be mixed",
                   part->folder));
    database_close(other);
    bool is_merged = is_fit && merge_copy(study, part, path, error);
    folder_remove(scratch);
    free(path);
    return is_merged;
}
