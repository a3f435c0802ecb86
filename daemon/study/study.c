#include "daemon/study/study.h"

#include "core/text.h"
#include "daemon/engine/current_store.h"
#include "daemon/store/calls_table.h"
#include "daemon/store/open.h"
#include "daemon/store/progress.h"
#include "daemon/system/log.h"
#include "proto/metadata.h"

#include <stdlib.h>

bool study_check_out_folder(const char *folder, bool may_replace, struct error *error)
{
    if (folder_has(folder, STORE_FILE))
        return error_set(error, "%s holds a store; choose another folder", folder);
    return may_replace || folder_is_unused(folder) ||
           error_set(error, "%s is not empty; choose another folder, or give --force", folder);
}

bool study_open(struct study *study, struct error *error)
{
    const char *first = study->parts[0].folder;
    study->database = store_open_current(first, study->parts[0].config, error);
    if (!study->database || !stored_check_finished(study->database, first, error))
        return false;
    if (study->n_parts == 1)
        return true;
    struct database *copy = database_copy_to_temporary(study->database);
    database_close(study->database);
    study->database = copy;
    for (size_t i = 1; i < study->n_parts; i++)
        if (!study_merge_part(study, &study->parts[i], error))
            return false;
    if (database_number(copy, "SELECT count(DISTINCT dictionary) FROM calls", NO_VALUES) > 1)
        log_warning("these results have dictionaries of their own, so their types are kept apart; "
                    "to compare types, use analyze --add, or one --model or --dictionary");
    return true;
}

void study_close(struct study *study)
{
    database_close(study->database);
}

const struct study_part *study_part_of(const struct study *study, double recording)
{
    size_t part = 0;
    while (part + 1 < study->n_parts &&
           recording > (double)study->parts[part + 1].recordings_before)
        part++;
    return &study->parts[part];
}

static bool add_conditions(struct database *database, const char *where, struct error *error)
{
    char *copy = where ? memory_text(where) : NULL;
    bool valid = true;
    for (char *rest = copy; valid && rest;) {
        char *value = strsep(&rest, ",");
        char key[METADATA_KEY_BYTES];
        metadata_key(strsep(&value, "="), key);
        valid = (value && key[0]) || error_set(error, "--where must be like cage=a1,phase=dark");
        if (valid)
            database_run(database, "INSERT INTO conditions (key, value) VALUES (?, ?)",
                         VALUES(TEXT(key), TEXT(text_trim(value))));
    }
    free(copy);
    return valid;
}

static bool check_times(struct database *database, struct error *error)
{
    sqlite3_stmt *row =
        database_query(database, "SELECT count(*), min(file) FROM doubtful_files", NO_VALUES);
    return !database_row(database, row) || !row_whole(row, 0) ||
           error_set(
               error,
               "this needs to know when the files began, but for %d of them, such as %.300s, "
               "that may be only a guess from the time of modification, which copying changes. "
               "Analyse them with a column \"start\" in --metadata; or, "
               "if the files' times are right, give --trust-file-times",
               sqlite3_column_int(row, 0), row_text(row, 1));
}

static bool check_selection(struct database *database, struct error *error)
{
    char *unknown = database_text(
        database,
        "SELECT key FROM (SELECT key FROM conditions UNION SELECT group_key FROM asked "
        "  UNION SELECT second_key FROM asked UNION SELECT animal_key FROM asked) "
        "WHERE key NOT IN (SELECT key FROM known_keys) AND key NOT NULL",
        NO_VALUES);
    char *known =
        database_text(database, "SELECT group_concat(key, ', ') FROM known_keys", NO_VALUES);
    double chosen_s =
        database_number(database, "SELECT total(end_s - at_s) FROM chosen", NO_VALUES);
    bool valid =
        !database_check(database, error) &&
        (!unknown || !known ||
         error_set(error, "nothing has the key \"%s\"; the keys are %.500s", unknown, known)) &&
        (chosen_s > 0 || error_set(error, "no time that was listened to fits these conditions"));
    free(unknown);
    free(known);
    return valid;
}

static bool check_marks(struct database *database, struct error *error)
{
    char *kinds = database_text(
        database,
        "SELECT (SELECT coalesce('they say ' || group_concat(DISTINCT text), "
        "'there are none') FROM marks) "
        "FROM around WHERE text COLLATE NOCASE NOT IN (SELECT text FROM marks) AND text NOT NULL",
        NO_VALUES);
    bool valid = !kinds || error_set(error, "no mark has the text of --around; %.500s", kinds);
    free(kinds);
    return valid;
}

void study_tell_omissions(struct database *database, void (*log)(const char *format, ...),
                          const char *sql)
{
    for (sqlite3_stmt *rows = database_query(database, sql, NO_VALUES);
         database_row(database, rows);) {
        log("%s", row_text(rows, 0));
        database_run(database, "INSERT INTO omissions (text) VALUES (?)",
                     VALUES(TEXT(row_text(rows, 0))));
    }
}

static void tell_of_gaps(struct database *database)
{
    database_script(database,
                    "CREATE TEMP VIEW asked_gaps AS "
                    "SELECT cage, reason, min(to_time, until) - max(from_time, since) AS length_s "
                    "FROM gaps, asked WHERE to_time > since AND from_time < until");
    study_tell_omissions(
        database, log_info,
        "SELECT printf('In all, %.1f s were not listened to (%s%s), "
        "and are left out with any calls in them', "
        "  total(length_s), reason, iif(min(cage) < max(cage), ', summed over cages', '')) "
        "FROM asked_gaps WHERE cage IN (SELECT cage FROM recordings JOIN chosen USING (recording)) "
        "GROUP BY reason HAVING total(length_s) >= 0.05");
    study_tell_omissions(
        database, log_warning,
        "SELECT printf('Cage %s was never listened to (%s), and is left out', "
        "  cage, group_concat(DISTINCT reason)) "
        "FROM asked_gaps WHERE reason <> 'down' "
        "  AND cage NOT IN (SELECT cage FROM recordings JOIN listening USING (recording) "
        "    WHERE to_s > from_s AND (SELECT to_time > since AND from_time < until FROM asked)) "
        "  AND NOT EXISTS (SELECT * FROM conditions "
        "    WHERE key = 'cage' AND value <> cage COLLATE NOCASE) "
        "GROUP BY cage");
}

bool study_select(struct study *study, struct error *error)
{
    struct database *database = study->database;
    const struct selection *selection = &study->selection;
    char group_key[METADATA_KEY_BYTES];
    char animal_key[METADATA_KEY_BYTES];
    char second_key[METADATA_KEY_BYTES];
    char *keys = memory_text(selection->group_key ? selection->group_key : "");
    char *rest = keys;
    metadata_key(strsep(&rest, ","), group_key);
    metadata_key(rest ? rest : "", second_key);
    bool has_third = rest && strchr(rest, ',');
    free(keys);
    if (has_third)
        return error_set(error, "--by takes one key or two");
    metadata_key(selection->animal_key ? selection->animal_key : "", animal_key);
    database_script(database, "BEGIN; CREATE TEMP TABLE conditions (key, value);"
                              "CREATE TEMP TABLE omissions (text)");
    database_run(database,
                 "CREATE TEMP TABLE asked AS SELECT ? AS group_key, ? AS animal_key, "
                 "  ? AS since, ? AS until, ? AS lights_on, ? AS lights_off, "
                 "  ?7 AS bout_gap_ms, ?7 > 0 AS is_report, ?8 AS trusts_file_times, "
                 "  ?9 AS second_key, nullif(?10, 0) AS first_s",
                 VALUES(TEXT(group_key), TEXT(animal_key), REAL(selection->since_s),
                        REAL(selection->until_s), WHOLE(selection->lights_on_min),
                        WHOLE(selection->lights_off_min), REAL(selection->bout_gap_ms),
                        WHOLE(selection->trusts_file_times), TEXT(second_key),
                        REAL(selection->first_s)));
    database_run(database, "CREATE TEMP TABLE around AS SELECT ? AS text, ? AS window_s",
                 VALUES(TEXT(selection->around), REAL(selection->window_s)));
    if (!add_conditions(database, selection->where, error))
        return false;
    database_script(database, embedded_find(study_files, "pieces.sql")->text);
    if (selection->sheet_path && !study_apply_sheet(study, error))
        return false;
    database_script(database, embedded_find(study_files, "selection.sql")->text);
    if (!check_marks(database, error) || !check_times(database, error) ||
        !check_selection(database, error))
        return false;
    if (selection->bout_gap_ms == 0)
        database_script(database,
                        "CREATE TEMP TABLE selection (call INTEGER PRIMARY KEY, piece INTEGER);"
                        "INSERT INTO selection (call, piece) "
                        "SELECT call, chosen.rowid FROM chosen CROSS JOIN labelled_calls AS calls "
                        "  ON calls.recording = chosen.recording AND onset_s >= at_s "
                        "    AND onset_s < end_s WHERE NOT rejected");
    if (database_has_row(database, "SELECT 1 FROM chosen WHERE is_guess AND keys ->> 'day' IS NULL",
                         NO_VALUES))
        log_info("files that tell no start time have no hour, day or phase, "
                 "unless you give --trust-file-times");
    tell_of_gaps(database);
    double left_out_s = database_number(
        database,
        "SELECT total(end_s - at_s) - (SELECT total(end_s - at_s) FROM chosen) FROM wanted",
        NO_VALUES);
    if (left_out_s > 0.001)
        log_warning("%.1f s that have no group or no animal are left out", left_out_s);
    return true;
}

bool study_open_output(const struct study *study, const char *name, struct output *output,
                       struct error *error)
{
    return output_set_open(study->outputs, name, NAME_IS_SQUEAKDS, output, error);
}

bool study_close_output(const struct study *study, struct output *output, struct error *error)
{
    return output_close(output, !database_check(study->database, error), error);
}

bool study_write_csv(struct study *study, const char *name, const char *sql, struct error *error)
{
    struct output output;
    if (!study_open_output(study, name, &output, error))
        return false;
    rows_write_csv(study->database, database_query(study->database, sql, NO_VALUES), output.file);
    return study_close_output(study, &output, error);
}
