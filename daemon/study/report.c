#include "daemon/study/report.h"

#include "daemon/dictionary/import.h"
#include "daemon/store/maps.h"
#include "daemon/study/figures.h"
#include "daemon/study/repertoire.h"
#include "daemon/study/report_page.h"
#include "daemon/system/log.h"

#include <stdlib.h>

#define MIXES_VERSIONS_SQL                                                                         \
    "SELECT count(DISTINCT dictionary || coalesce(version, '')) > count(DISTINCT dictionary) "     \
    "FROM heard"

/* For the paragraph on methods. */
static void add_methods(struct study *study, cJSON *data)
{
    json_add_text(data, "squeakd", SQUEAKD_VERSION);
    json_add_text(data, "where", study->selection.where);
    cJSON_AddItemToObject(data, "about",
                          rows_as_json(study->database,
                                       "SELECT group_key, bout_gap_ms, lights_on, lights_off, "
                                       "  (SELECT animal_key FROM chosen) AS animal_key, "
                                       "  (SELECT count(*) FROM heard) AS calls, "
                                       "  (SELECT total(corrected) FROM heard) AS corrected, "
                                       "  (SELECT count(DISTINCT animal) FROM chosen) AS animals, "
                                       "  (SELECT sum(end_s - at_s) FROM chosen) AS listened_s, "
                                       "  (SELECT max(is_guess) FROM chosen) AS has_guessed_times, "
                                       "  (SELECT min(time) FROM chosen) AS from_s, "
                                       "  (SELECT max(time + end_s - at_s) FROM chosen) AS to_s, "
                                       "  (" MIXES_VERSIONS_SQL ") AS mixes_versions "
                                       "FROM asked"));
    cJSON_AddItemToObject(
        data, "setups",
        rows_as_json(study->database,
                     "SELECT squeakd, preset, rate_hz, "
                     "  json_remove(max(settings), '$.\"cage.model\"') AS settings "
                     "FROM chosen JOIN recordings USING (recording) "
                     "GROUP BY 1, 2, 3, json_remove(settings, '$.\"cage.device\"', "
                     "  '$.\"cage.usb_port\"', '$.\"cage.serial\"', '$.\"cage.simulate\"', "
                     "  '$.\"cage.channel\"', '$.\"cage.dictionary\"')"));
}

/* The last of the cage that called most, and the labels that its calls now have. */
static void add_map(struct database *database, cJSON *data)
{
    char *cage = database_text(
        database, "SELECT cage FROM heard GROUP BY cage ORDER BY count(*) DESC", NO_VALUES);
    double time_s = database_number(database, "SELECT max(time) + 1 FROM heard WHERE cage = ?",
                                    VALUES(TEXT(cage)));
    char *map = stored_map_snapshot(database, cage, time_s).event;
    char *labels =
        database_text(database,
                      "SELECT json_group_object(CAST(call AS TEXT), json_array(dictionary, label)) "
                      "FROM json_each(?, '$.calls') JOIN heard ON call = value ->> 'call'",
                      VALUES(TEXT(map)));
    cJSON_AddRawToObject(data, "map_labels", labels ? labels : "null");
    cJSON_AddRawToObject(data, "map", map ? map : "null");
    free(labels);
    free(map);
    free(cage);
}

static bool write_page(struct study *study, const cJSON *data, struct error *error)
{
    struct output output;
    if (!study_open_output(study, "report.html", &output, error))
        return false;
    char *text = cJSON_PrintUnformatted(data);
    report_page_write(output.file, text);
    free(text);
    if (!study_close_output(study, &output, error))
        return false;
    log_info("wrote %s/report.html", study->out_folder);
    return true;
}

bool report_write(struct study *study, const char *against, struct error *error)
{
    struct dictionary_file other = {0};
    if (against && !import_read(against, &other, error))
        return false;
    struct database *database = study->database;
    cJSON *data = cJSON_CreateObject();
    figures_compute(database);
    repertoire_describe(study, against ? &other : NULL,
                        cJSON_AddArrayToObject(data, "dictionaries"));
    add_methods(study, data);
    add_map(database, data);
    if (json_number(cJSON_GetArrayItem(json_field(data, "about"), 0), "mixes_versions") == 1)
        log_warning("calls were labelled by several versions; \"squeakd dictionary relabel-all\" "
                    "makes them comparable");
    bool has_matches = database_has_row(database, "SELECT 1 FROM best_matches", NO_VALUES);
    bool is_well =
        !database_check(database, error) &&
        (!against || has_matches ||
         error_set(error, "%s has another preset, or other patches, than these calls", against)) &&
        figures_write(study, data, error) && write_page(study, data, error);
    cJSON_Delete(data);
    dictionary_file_free(&other);
    return is_well;
}
