#include "daemon/study/report.h"

#include "daemon/study/bouts.h"
#include "daemon/study/daily_maps.h"
#include "daemon/study/figures.h"
#include "daemon/study/functions.h"
#include "daemon/study/groups.h"
#include "daemon/study/heard.h"
#include "daemon/study/repertoire.h"
#include "daemon/study/report_page.h"
#include "daemon/system/log.h"

#include <stdlib.h>
#include <time.h>

/* For the paragraph on methods. */
static void add_methods(struct study *study, cJSON *data)
{
    json_add_text(data, "squeakd", SQUEAKD_VERSION);
    char zone[32];
    double first_s = database_number(study->database, "SELECT min(time) FROM chosen", NO_VALUES);
    time_t first = (time_t)fmax(0, first_s); /* which is NaN if the database has failed */
    strftime(zone, sizeof zone, "%Z", localtime_r(&first, &(struct tm){0}));
    json_add_text(data, "zone", zone);
    cJSON_AddItemToObject(data, "groups",
                          rows_as_json(study->database, "SELECT * FROM groups ORDER BY rowid"));
    cJSON_AddItemToObject(data, "omissions", cJSON_Duplicate(study->omissions, true));
    cJSON_AddItemToObject(
        data, "run_lengths",
        rows_as_json(study->database, "SELECT * FROM run_lengths WHERE kind IS NULL"));
    json_add_text(data, "around", study->selection.around);
    json_add_text(data, "where", study->selection.where);
    cJSON_AddItemToObject(
        data, "about",
        rows_as_json(
            study->database,
            "SELECT group_key || coalesce(' and ' || second_key, '') AS group_keys, "
            "lights_on, lights_off, first_s, "
            "  iif(since > -1e99, since, NULL) AS since, iif(until < 1e99, until, NULL) AS until, "
            "  ('phase' IN (group_key, second_key) OR 'phase' IN (SELECT key FROM conditions)) "
            "    AND EXISTS (SELECT * FROM pieces WHERE given_keys ->> 'phase' IS NULL) AS "
            "uses_lights, "
            "  (SELECT count(*) FROM (SELECT lower(keys ->> (SELECT animal_key FROM "
            "chosen)) AS name FROM wanted WHERE name NOT NULL "
            "    EXCEPT SELECT lower(keys ->> animal_key) FROM chosen)) AS left_out, "
            "  (SELECT count(*) FROM chosen CROSS JOIN labelled_calls AS calls ON "
            "calls.recording = chosen.recording "
            "    AND onset_s >= at_s AND onset_s < end_s WHERE rejected) AS rejected, "
            "  EXISTS (SELECT * FROM main.calls WHERE from_cage NOT NULL) AS overheard, "
            "  (SELECT animal_key FROM chosen) AS animal_key, "
            "  (SELECT total(n) FROM batches) AS calls, "
            "  (SELECT total(n) FROM batches WHERE label < 0) AS outliers, "
            "  (SELECT count(DISTINCT mark) FROM pieces_near_marks) AS marks, "
            "  (SELECT total(n * corrected) FROM batches) AS corrected, "
            "  (SELECT count(*) FROM changes WHERE NOT undone AND audio IS NULL AND action IN "
            "    ('merge', 'split', 'reject') AND dictionary IN (SELECT dictionary FROM batches)) "
            "    AS type_edits, "
            "  (SELECT count(DISTINCT animal) FROM chosen) AS animals, "
            "  (SELECT sum(end_s - at_s) FROM chosen) AS listened_s, "
            "  (SELECT max(is_guess) FROM chosen) AS has_guessed_times, "
            "  (SELECT min(time) FROM chosen) AS from_s, "
            "  (SELECT max(time + end_s - at_s) FROM chosen) AS to_s, "
            "  (SELECT count(DISTINCT keys ->> 'file') FROM chosen) AS files, "
            "  (SELECT total(n) FROM batches WHERE dictionary NOT NULL AND version IS NOT ("
            "    SELECT max(version) FROM versions WHERE dictionary = batches.dictionary)) "
            "    AS outdated "
            "FROM asked"));
    cJSON *about = cJSON_GetArrayItem(json_field(data, "about"), 0);
    json_add_rounded(about, "bout_gap_ms", study->selection.bout_gap_ms, 6);
    json_add_rounded(about, "left_out_s", study->left_out_s, 6);
    cJSON_AddItemToObject(
        data, "setups",
        rows_as_json(study->database,
                     "SELECT squeakd, preset, rate_hz, "
                     "  json_remove(max(settings), '$.\"cage.model\"') AS settings "
                     "FROM chosen JOIN recordings USING (recording) "
                     "GROUP BY 1, 2, 3, json_remove(settings, '$.\"cage.device\"', "
                     "  '$.\"cage.usb_port\"', '$.\"cage.serial\"', '$.\"cage.simulate\"', "
                     "  '$.\"cage.channel\"', '$.\"cage.room\"', '$.\"cage.sync_channel\"', "
                     "'$.\"cage.dictionary\"')"));
}

static bool write_page(struct study *study, const cJSON *data, struct error *error)
{
    struct output output;
    if (!study_open_output(study, "report.html", &output, error))
        return false;
    char *text = cJSON_PrintUnformatted(data);
    report_page_write(output.file, text);
    free(text);
    snprintf(study->written, sizeof study->written, "%s/report.html", study->out_folder);
    return study_close_output(study, &output, error);
}

/* Statistics over animals are only as right as what was taken for one. */
static void tell_of_animals(const struct study *study, const cJSON *about)
{
    struct database *database = study->database;
    const char *key = json_text(about, "animal_key");
    double n_files = json_number(about, "files");
    bool is_channel_assumed = strcmp(key, "file") == 0;
    bool is_assumed = !study->selection.animal_key && n_files > 1 && !study->rules->has_named_cages;
    if (is_assumed && strcmp(key, "file") == 0)
        log_warning("each of the %.0f files counts as an animal; if some are of the same one, "
                    "name the key that tells them apart with --animal, "
                    "or give --metadata with a column \"animal\"",
                    n_files);
    if (is_assumed && strcmp(key, "cage") == 0)
        log_warning("the %.0f files count as %.0f bird%s; if they are of more, "
                    "analyse them with a column \"animal\" in --metadata",
                    n_files, json_number(about, "animals"),
                    json_number(about, "animals") == 1 ? "" : "s");
    if (is_channel_assumed &&
        database_has_row(
            database,
            "SELECT 1 FROM chosen JOIN recordings USING (recording) GROUP BY source HAVING "
            "min(channel) < max(channel)",
            NO_VALUES))
        log_warning("each channel counts as an animal; if a file is of one animal, "
                    "give --metadata with a column \"animal\"");
    if (database_has_row(database,
                         "SELECT 1 FROM batches JOIN dictionaries USING (dictionary) "
                         "WHERE preset = 'finch' AND NOT imported "
                         "GROUP BY dictionary HAVING min(animal) < max(animal)",
                         NO_VALUES))
        log_warning("several birds share a dictionary, which may mix their syllables; "
                    "analyze gives each its own if --metadata has a column \"animal\"");
}

static bool compute(struct study *study, const char *against, cJSON *data, struct error *error)
{
    struct database *database = study->database;
    functions_add(database);
    struct batches batches = {0};
    batches_add_functions(&batches, database);
    heard_read(database, study->selection.bout_gap_ms, &batches);
    struct other_dictionary other = {0};
    bool is_read = !against || imitation_read(database, against, &other, error);
    if (is_read) {
        repertoire_describe(study, against ? &other : NULL,
                            cJSON_AddArrayToObject(data, "dictionaries"));
        bouts_describe(database);
        daily_maps_compute(study, cJSON_AddArrayToObject(data, "map_examples"));
        figures_compute(database, &batches);
    }
    batches_free(&batches);
    dictionary_release(other.dictionary);
    is_read = is_read && groups_compare(study, error);
    if (is_read)
        add_methods(study, data);
    bool has_matches = database_has_row(database, "SELECT 1 FROM nearest_to_calls", NO_VALUES);
    return is_read && !database_check(database, error) &&
           (!against || has_matches ||
            error_set(error, "%s has another preset, or other patches, than these calls", against));
}

bool report_write(struct study *study, const char *against, struct error *error)
{
    cJSON *data = cJSON_CreateObject();
    bool is_well = compute(study, against, data, error);
    if (is_well)
        tell_of_animals(study, cJSON_GetArrayItem(json_field(data, "about"), 0));
    is_well = is_well && figures_write(study, data, error) && write_page(study, data, error);
    cJSON_Delete(data);
    return is_well;
}
