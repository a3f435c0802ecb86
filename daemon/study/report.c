#include "daemon/study/report.h"

#include "daemon/proofreading/sample.h"
#include "daemon/study/stages.h"
#include "daemon/system/log.h"

#include <string.h>
#include <time.h>

static const double MIN_DROWNED_SHARE_TO_WARN = 0.05;

/* Adds what the page needs for its heading and its paragraph on methods. */
static void add_methods(struct study *study, const struct tutor_dictionary *tutor, cJSON *data)
{
    struct database *database = study->database;
    json_add_text(data, "squeakd", SQUEAKD_VERSION);
    char zone[32];
    time_t first = (time_t)database_whole(database, "SELECT min(time) FROM chosen", NO_VALUES);
    strftime(zone, sizeof zone, "%Z", localtime_r(&first, &(struct tm){0}));
    json_add_text(data, "zone", zone);
    json_add_text(data, "around", study->selection.around);
    json_add_text(data, "tutor", tutor ? basename(tutor->path) : NULL);
    json_add_text(data, "tutor_dictionary", tutor ? tutor->dictionary->id : NULL);
    json_add_text(data, "where", study->selection.where);
    if (database_has_row(database, "SELECT 1 FROM main.checked", NO_VALUES))
        sample_describe(database, cJSON_AddObjectToObject(data, "sample"));
    cJSON_AddItemToObject(data, "omissions", cJSON_Duplicate(study->omissions, true));
    rows_add_json(data, "groups", database, "SELECT * FROM groups ORDER BY rowid", NO_VALUES);
    char *lengths =
        memory_format("SELECT * FROM (%s) WHERE kind IS NULL", study_sql("run_lengths.sql"));
    rows_add_json(data, "run_lengths", database, study_keep_sql(study, lengths), NO_VALUES);
    rows_add_json(data, "about", database, study_sql("about.sql"),
                  VALUES(REAL(study->selection.bout_gap_ms), REAL(study->left_out_s)));
    json_add_rounded(data, "window_s", study->selection.window_s, 6);
    rows_add_json(data, "deaf_times", database, "SELECT * FROM deaf_times", NO_VALUES);
    rows_add_json(data, "rules", database,
                  "SELECT animal, trigger, settings, count(*) AS decisions "
                  "FROM renditions JOIN (SELECT rule, settings FROM rules) USING (rule) "
                  "GROUP BY animal, trigger, rule ORDER BY min(trigger_day), min(renditions.rowid)",
                  NO_VALUES);
    /* Recordings are of one setup if they differ only in the settings that tell cages apart. */
    rows_add_json(
        data, "setups", database,
        "SELECT squeakd, preset, rate_hz, "
        "  json_remove(max(settings), '$.\"cage.model\"') AS settings "
        "FROM chosen JOIN recordings USING (recording) "
        "GROUP BY 1, 2, 3, json_remove(settings, '$.\"cage.device\"', "
        "  '$.\"cage.usb_port\"', '$.\"cage.serial\"', '$.\"cage.simulate\"', "
        "  '$.\"cage.channel\"', '$.\"cage.room\"', '$.\"cage.sync_channel\"', "
        "  '$.\"cage.folder\"', '$.\"cage.since\"', '$.\"cage.settle_s\"', "
        "  '$.\"cage.stalled_after_s\"', '$.\"cage.calls_per_day\"', '$.\"cage.dictionary\"')",
        NO_VALUES);
}

/* Warns of what was assumed to be one animal, since every mean over animals depends on that. */
static void tell_of_animals(struct study *study)
{
    struct database *database = study->database;
    sqlite3_stmt *row = database_query(
        database,
        "SELECT animal_key, count(DISTINCT keys ->> 'file'), count(DISTINCT animal) FROM chosen",
        NO_VALUES);
    if (!database_row(database, row))
        return;
    const char *key = row_text(row, 0);
    double n_files = row_number(row, 1);
    double n_animals = row_number(row, 2);
    bool is_assumed = !study->selection.animal_key && n_files > 1 && !study->rules->has_named_cages;
    if (is_assumed && strcmp(key, "file") == 0)
        log_warning("each of the %.0f files counts as an animal; if some are of the same one, "
                    "name the key that tells them apart with --animal, "
                    "or give --metadata with a column \"animal\"",
                    n_files);
    if (is_assumed && strcmp(key, "cage") == 0)
        log_warning("the %.0f files count as %.0f bird%s; if they are of more, "
                    "analyse them with a column \"animal\" in --metadata",
                    n_files, n_animals, n_animals == 1 ? "" : "s");
    if (strcmp(key, "file") == 0 &&
        database_has_row(database,
                         "SELECT 1 FROM chosen JOIN recordings USING (recording) "
                         "GROUP BY source HAVING min(channel) < max(channel)",
                         NO_VALUES))
        log_warning("each channel counts as an animal; if a file is of one animal, "
                    "give --metadata with a column \"animal\"");
    study_tell_omissions(
        study, log_warning,
        "SELECT DISTINCT 'Here several birds share a dictionary, which may mix their syllables; "
        "each gets its own if it is analysed with its key \"animal\"' "
        "FROM batches JOIN dictionaries USING (dictionary) WHERE preset = 'finch' AND NOT imported "
        "GROUP BY dictionary HAVING min(animal) < max(animal)",
        NO_VALUES);
    study_tell_omissions(
        study, log_warning,
        "SELECT printf('All the animals have one %s, so they count as one value, and nothing can "
        "be tested', block_key) FROM asked "
        "WHERE (SELECT count(*) > 1 AND max(unit) = 0 FROM units)",
        NO_VALUES);
}

/* The worst animals come first, since the log cuts a long line short. */
static void tell_of_drowning(struct study *study)
{
    study_tell_omissions(
        study, log_warning,
        "SELECT 'Louder sound from neighbours drowned these animals for a share of the time, "
        "in which it may have hidden their calls or passed for them: ' || animals FROM ("
        "  SELECT group_concat(drowned, ', ') AS animals FROM ("
        "    SELECT printf('%s%s (%.0f%%)', animal, iif(\"group\" IN ('all', animal), '', ' in ' || \"group\"), "
        "      100 * value) AS drowned FROM profile "
        "    WHERE measure = 'drowned_share' AND value >= ? ORDER BY value DESC, animal)) "
        "WHERE animals NOT NULL",
        VALUES(REAL(MIN_DROWNED_SHARE_TO_WARN)));
}

/* The stages of a report. Each reads only what those before it have made. `tutor` may be NULL. */
static bool run_stages(struct study *study, const struct tutor_dictionary *tutor,
                       struct batches *batches, cJSON *data, struct error *error)
{
    struct database *database = study->database;
    progress_begin_stage(study->progress, STAGE_WRITING, 6);

    /* 1. Read each chosen call once, into batches, and sort those into types, classes and bouts. */
    database_script(database, study_sql("schema.sql"));
    chosen_calls_read(study, batches);
    database_script(database, study_sql("classes.sql"));
    progress_advance(study->progress, 1);

    /* 2. Work out in C what SQL cannot. schema.sql says which tables each of these fills. */
    repertoire_describe(study, tutor, cJSON_AddArrayToObject(data, "dictionaries"));
    if (tutor && !imitation_score(database, tutor, error))
        return false;
    motifs_compute(database);
    daily_maps_compute(study, cJSON_AddArrayToObject(data, "map_examples"));
    dispersions_compute(database, batches);
    syntax_compute(database, batches);
    progress_advance(study->progress, 1);

    /* 3. Sum up each animal. */
    database_script(database, study_sql("summaries.sql"));
    database_script(database, study_sql("time_courses.sql"));
    database_script(database, study_sql("drowning.sql"));
    tell_of_drowning(study);
    database_script(database, study_sql("sensitivity.sql"));
    progress_advance(study->progress, 1);

    /* 4. Compare the groups. */
    groups_compare(study);
    progress_advance(study->progress, 1);

    /* 5. Sum up what each trigger decided, and what followed. */
    database_script(database, study_sql("decisions.sql"));
    database_script(database, study_sql("triggers.sql"));
    responses_compute(database, study->selection.window_s);
    progress_advance(study->progress, 1);

    /* 6. Write the tables and the page. */
    tell_of_animals(study);
    add_methods(study, tutor, data);
    return tables_write(study, data, error) && report_page_write(study, data, error);
}

bool report_write(struct study *study, const char *against, struct error *error)
{
    struct batches batches = {0};
    struct tutor_dictionary tutor = {0};
    cJSON *data = cJSON_CreateObject();
    functions_add(study->database);
    batches_add_functions(&batches, study->database);
    bool is_written = (!against || imitation_read(against, &tutor, error)) &&
                      groups_put_in_order(study, error) &&
                      run_stages(study, against ? &tutor : NULL, &batches, data, error);
    cJSON_Delete(data);
    imitation_free(&tutor);
    batches_free(&batches);
    return is_written;
}
