/* Makes temp.chosen: the pieces of listened time that the user asked for, with their keys. */
#include "daemon/study/conditions.h"
#include "daemon/system/log.h"
#include "proto/metadata.h"

#include <stdlib.h>

enum {
    MAX_BINS = 1000,
};

static void add_design_key(struct database *database, const char *typed, int position)
{
    char key[METADATA_KEY_BYTES];
    metadata_key(typed, key);
    database_run(
        database,
        "INSERT INTO design_keys (position, key, is_along) SELECT ?1, ?2, ?3 WHERE ?2 NOT NULL",
        VALUES(WHOLE(position), TEXT(key), WHOLE(position == MAX_GROUP_KEYS)));
}

/* Makes temp.design_keys. Days and hours have an order, so as the last key of --by they stand for
 * --along. */
static bool save_design(struct study *study, struct error *error)
{
    struct database *database = study->database;
    const struct selection *selection = &study->selection;
    database_script(database,
                    "CREATE TEMP TABLE design_keys (position INTEGER PRIMARY KEY, key, is_along)");
    char *keys = memory_text(selection->group_keys ? selection->group_keys : "");
    char *rest = keys;
    for (int position = 0; rest && position < MAX_GROUP_KEYS; position++)
        add_design_key(database, strsep(&rest, ","), position);
    bool has_more = rest;
    free(keys);
    if (selection->along_key)
        add_design_key(database, selection->along_key, MAX_GROUP_KEYS);
    database_run(database,
                 "UPDATE design_keys SET position = ?, is_along = 1 WHERE key IN ('day', 'hour') "
                 "  AND position = (SELECT max(position) FROM design_keys)",
                 VALUES(WHOLE(MAX_GROUP_KEYS)));
    return (!has_more || error_set(error, "--by takes up to %d keys", MAX_GROUP_KEYS)) &&
           (!database_has_row(database,
                              "SELECT 1 FROM design_keys GROUP BY key HAVING count(*) > 1",
                              NO_VALUES) ||
            error_set(error, "--by and --along may name a key only once"));
}

/* Makes temp.asked, whose one row lets any query read the selection and the rules. */
static void save_asked(struct study *study)
{
    const struct selection *selection = &study->selection;
    char animal_key[METADATA_KEY_BYTES], block_key[METADATA_KEY_BYTES];
    metadata_key(selection->animal_key ? selection->animal_key : "", animal_key);
    metadata_key(selection->block_key ? selection->block_key : "", block_key);
    database_run(
        study->database,
        "CREATE TEMP TABLE asked AS SELECT "
        "  ? AS block_key, nullif(?, 0) AS asked_bin_s, ? AS animal_key, ? AS needs_animals, "
        "  ? AS since, ? AS until, nullif(?, 0) AS first_s, ? AS trusts_file_times, "
        "  ? AS lights_on, ? AS lights_off, ? AS around, ? AS window_s, "
        "  ? AS has_named_cages, ? AS orders_by_clock, ? AS has_files",
        VALUES(TEXT(block_key), REAL(selection->bin_s), TEXT(animal_key),
               WHOLE(selection->needs_animals), REAL(selection->since_s), REAL(selection->until_s),
               REAL(selection->first_s), WHOLE(selection->trusts_file_times),
               WHOLE(selection->lights.on_min), WHOLE(selection->lights.off_min),
               TEXT(selection->around), REAL(selection->window_s),
               WHOLE(study->rules->has_named_cages), WHOLE(study->rules->orders_by_clock),
               WHOLE(study->rules->has_files)));
}

static bool check_bins(struct database *database, struct error *error)
{
    double n_bins = database_number(
        database,
        "SELECT max(max(end_s - origin_s), 2 * window_s * (around NOT NULL)) / asked_bin_s "
        "FROM chosen, asked",
        NO_VALUES);
    return !(n_bins > MAX_BINS) ||
           error_set(error, "--bin would make %.0f bins, and the limit is %d", n_bins, MAX_BINS);
}

/* Refuses to choose or group files by a time that may be only a guess. */
static bool check_times(struct database *database, struct error *error)
{
    sqlite3_stmt *row = database_query(
        database,
        "WITH time_keys (key) AS (VALUES ('hour'), ('day'), ('phase')) "
        "SELECT count(DISTINCT keys ->> 'file'), min(keys ->> 'file') FROM pieces, asked "
        "WHERE is_guess AND NOT EXISTS (SELECT * FROM conditions WHERE key NOT IN time_keys "
        "    AND NOT meets(keys ->> conditions.key, operator, conditions.value)) "
        "  AND (since > -1e99 OR until < 1e99 OR EXISTS ("
        "    SELECT * FROM time_keys WHERE given_keys ->> key IS NULL AND ("
        "      key IN (block_key, animal_key) "
        "      OR key IN (SELECT key FROM conditions UNION SELECT key FROM design_keys))))",
        NO_VALUES);
    return !database_row(database, row) || !row_whole(row, 0) ||
           error_set(
               error,
               "this needs to know when the files began, but for %d of them, such as %.300s, "
               "that may be only a guess from the time of modification, which copying changes. "
               "Analyse them with a column \"start\" in --metadata; or, "
               "if the files' times are right, give --trust-file-times",
               sqlite3_column_int(row, 0), row_text(row, 1));
}

static bool check_lights(struct database *database, struct error *error)
{
    return !database_has_row(
               database,
               "SELECT 1 FROM asked WHERE lights_on < 0 AND 'phase' IN (SELECT key FROM conditions "
               "  UNION SELECT key FROM design_keys UNION VALUES (block_key), (animal_key)) "
               "AND NOT EXISTS (SELECT * FROM pieces WHERE keys ->> 'phase' NOT NULL)",
               NO_VALUES) ||
           error_set(error, "the phase needs the times of the room's lights. Give them as in "
                            "--lights 07:00-19:00, or set lights in [daemon]");
}

static bool check_selection(struct database *database, struct error *error)
{
    char *unknown = database_text(
        database,
        "SELECT key FROM (SELECT key FROM conditions UNION SELECT key FROM design_keys "
        "  UNION SELECT block_key FROM asked UNION SELECT animal_key FROM asked) "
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

/* A slip in a value that is to be left out would leave it in, and nothing would show that. */
static bool check_left_out_values(struct database *database, struct error *error)
{
    char *fault = database_text(
        database,
        "SELECT printf('nothing has the %s \"%s\"; the values are %s', key, value, "
        "  (SELECT group_concat(DISTINCT keys ->> key) FROM pieces)) "
        "FROM conditions WHERE operator = '!=' AND value NOT NULL "
        "  AND NOT EXISTS (SELECT * FROM pieces WHERE meets(keys ->> key, '=', value))",
        NO_VALUES);
    bool valid = !fault || error_set(error, "--where: %.700s", fault);
    free(fault);
    return valid;
}

static bool check_marks(struct database *database, struct error *error)
{
    char *kinds = database_text(
        database,
        "SELECT (SELECT coalesce('they say ' || group_concat(DISTINCT text), 'there are none') "
        "  FROM marks) "
        "FROM asked WHERE around COLLATE NOCASE NOT IN (SELECT text FROM marks) AND around NOT NULL",
        NO_VALUES);
    bool valid = !kinds || error_set(error, "no mark has the text of --around; %.500s", kinds);
    free(kinds);
    return valid;
}

#define ASKED_GAPS_SQL                                                                             \
    "(SELECT cage, reason, min(to_time, until) - max(from_time, since) AS length_s "               \
    "FROM gaps, asked WHERE to_time > since AND from_time < until)"

static void tell_what_is_left_out(struct study *study)
{
    if (database_has_row(study->database,
                         "SELECT 1 FROM chosen WHERE is_guess AND keys ->> 'day' IS NULL",
                         NO_VALUES))
        log_info("files that tell no start time have no hour, day or phase, "
                 "unless you give --trust-file-times");
    study_tell_omissions(
        study, log_info,
        "SELECT printf('In all, %.1f s were not listened to (%s%s), "
        "and are left out with any calls in them', "
        "  total(length_s), reason, iif(min(cage) < max(cage), ', summed over cages', '')) "
        "FROM " ASKED_GAPS_SQL " "
        "WHERE cage IN (SELECT cage FROM recordings JOIN chosen USING (recording)) "
        /* Playback is part of the experiment, and the methods tell of it. */
        "  AND reason <> 'playback' "
        "GROUP BY reason HAVING total(length_s) >= 0.05",
        NO_VALUES);
    study_tell_omissions(
        study, log_warning,
        "SELECT printf('Cage %s was never listened to (%s), and is left out', "
        "  cage, group_concat(DISTINCT reason)) "
        "FROM " ASKED_GAPS_SQL " WHERE reason <> 'down' "
        "  AND cage NOT IN (SELECT cage FROM recordings JOIN listening USING (recording) "
        "    WHERE to_s > from_s AND (SELECT to_time > since AND from_time < until FROM asked)) "
        "  AND NOT EXISTS (SELECT * FROM conditions "
        "    WHERE key = 'cage' AND NOT meets(cage, operator, value)) "
        "GROUP BY cage",
        NO_VALUES);
    if (study->left_out_s > 0.001)
        log_warning("%.1f s that have no group or no animal are left out", study->left_out_s);
    study_tell_omissions(
        study, log_warning,
        "SELECT 'These have no group or no animal at any time, and are left out altogether: ' "
        "  || names FROM (SELECT group_concat(name, ', ') AS names FROM ("
        "    SELECT keys ->> iif(has_files, 'file', 'cage') AS name FROM wanted, asked EXCEPT "
        "    SELECT keys ->> iif(has_files, 'file', 'cage') FROM chosen, asked)) "
        "WHERE names NOT NULL",
        NO_VALUES);
}

bool study_select(struct study *study, struct error *error)
{
    struct database *database = study->database;
    database_script(database, "BEGIN");
    save_asked(study);
    if (!save_design(study, error) || !conditions_read(study, error))
        return false;
    database_script(database, study_sql("pieces.sql"));
    if (study->selection.sheet_path && !study_apply_sheet(study, error))
        return false;
    database_script(database, "CREATE TEMP TABLE known_keys AS SELECT DISTINCT key "
                              "FROM pieces, json_each(keys) WHERE value NOT NULL ORDER BY key");
    if (!conditions_take_out_calls(study, error))
        return false;
    database_script(database, study_sql("selection.sql"));
    if (!check_marks(database, error) || !check_lights(database, error) ||
        !check_times(database, error) || !check_selection(database, error) ||
        !check_left_out_values(database, error) || !check_bins(database, error))
        return false;
    study->left_out_s = database_number(
        database,
        "SELECT total(end_s - at_s) - (SELECT total(end_s - at_s) FROM chosen) FROM wanted",
        NO_VALUES);
    tell_what_is_left_out(study);
    return true;
}
