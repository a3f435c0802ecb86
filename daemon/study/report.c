#include "daemon/study/report.h"

#include "core/signal/measures.h"
#include "daemon/page/page.h"
#include "daemon/store/maps.h"
#include "daemon/store/overviews.h"
#include "daemon/study/functions.h"
#include "daemon/study/repertoire.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"

#include <stdlib.h>

/* Each animal gives one value, so an animal that calls much weighs no more than another. */
#define FIGURE(name, keys)                                                                         \
    {name "_by_animal", "SELECT * FROM by_animal_" name " ORDER BY \"group\", animal, " keys},     \
    {                                                                                              \
        name, "SELECT \"group\", " keys ", s ->> 'n' AS animals, s ->> 'mean' AS mean, "           \
              "round((s ->> 'sd') / sqrt(s ->> 'n'), 6) AS sem FROM (SELECT *, spread(value) AS "  \
              "s FROM by_animal_" name " GROUP BY \"group\", " keys ")"                            \
    }

static const struct {
    const char *name, *sql;
} tables[] = {
    FIGURE("profile", "measure"),
    FIGURE("spectrum", "frequency_hz"),
    FIGURE("measures", "kind, class, measure, statistic"),
    FIGURE("distributions", "measure, middle"),
    FIGURE("usage", "kind, class"),
    FIGURE("fit", "type"),
    FIGURE("transitions", "from_type, to_type, statistic"),
    FIGURE("development", "day, type, statistic"),
    {"group_similarity", "SELECT first_group, second_group, aspect, round(overlap, 6) AS overlap "
                         "FROM group_similarity"},
    {"fit_by_size", "SELECT * FROM fit_by_size"},
    {"best_matches",
     "SELECT dictionary, label, other_dictionary, other_label, max(similarity) AS similarity "
     "FROM best_matches GROUP BY 1, 2 ORDER BY 5 DESC"},
};

/* In the order in which they import each other. */
static const char *const modules[] = {"api.js",   "dom.js",      "colours.js",       "plot.js",
                                      "model.js", "map-plot.js", "report-charts.js", "report.js"};

static void work_out_figures(struct database *database)
{
    static const char placeholder[] = "$measure";
    sqlite3_str *script = sqlite3_str_new(NULL);
    char *text = memory_text(embedded_find(study_files, "figures.sql")->text);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        for (size_t i = 0; i < (strstr(line, placeholder) ? N_MEASURES : 1); i++) {
            sqlite3_str_appendall(script, i ? "," : "\n");
            const char *part = line;
            for (const char *end; (end = strstr(part, placeholder));
                 part = end + strlen(placeholder))
                sqlite3_str_appendf(script, "%.*s%s", (int)(end - part), part,
                                    measure_formats[i].name);
            sqlite3_str_appendall(script, part);
        }
    free(text);
    functions_add(database);
    database_script(database, sqlite3_str_value(script));
    sqlite3_free(sqlite3_str_finish(script));
}

static cJSON *rows_as_json(struct database *database, const char *sql)
{
    cJSON *list = cJSON_CreateArray();
    sqlite3_stmt *rows = database_query(database, sql, NO_VALUES);
    while (database_row(database, rows)) {
        cJSON *item = cJSON_CreateObject();
        for (int column = 0; column < sqlite3_column_count(rows); column++)
            if (sqlite3_column_type(rows, column) == SQLITE_TEXT)
                json_add_text(item, sqlite3_column_name(rows, column), row_text(rows, column));
            else
                json_add_rounded(item, sqlite3_column_name(rows, column), row_number(rows, column),
                                 6);
        cJSON_AddItemToArray(list, item);
    }
    return list;
}

static void add_context(struct study *study, cJSON *data)
{
    struct database *database = study->database;
    json_add_text(data, "squeakd", SQUEAKD_VERSION);
    json_add_text(data, "where", study->selection.where);
    cJSON_AddItemToObject(
        data, "about",
        rows_as_json(database,
                     "SELECT group_key, bout_gap_ms, lights_on, lights_off, (SELECT animal_key "
                     "FROM chosen) AS animal_key, "
                     "(SELECT count(*) FROM heard) AS calls, (SELECT count(DISTINCT animal) FROM "
                     "chosen) AS animals, "
                     "(SELECT sum(end_s - at_s) FROM chosen) AS listened_s, (SELECT min(time) FROM "
                     "chosen) AS from_s, "
                     "(SELECT max(time + end_s - at_s) FROM chosen) AS to_s, "
                     "(SELECT count(DISTINCT dictionary || coalesce(version, '')) > count(DISTINCT "
                     "dictionary) FROM heard) AS mixes_versions FROM asked"));
    cJSON_AddItemToObject(
        data, "setups",
        rows_as_json(database,
                     "SELECT squeakd, preset, rate_hz, max(settings) AS settings FROM chosen JOIN "
                     "recordings USING (recording) "
                     "GROUP BY 1, 2, 3, json_remove(settings, '$.\"cage.device\"', "
                     "'$.\"cage.usb_port\"', '$.\"cage.serial\"', "
                     "'$.\"cage.simulate\"', '$.\"cage.channel\"', '$.\"cage.dictionary\"')"));
    char *cage = database_text(
        database, "SELECT cage FROM heard GROUP BY cage ORDER BY count(*) DESC", NO_VALUES);
    double time_s = database_number(database, "SELECT max(time) + 1 FROM heard WHERE cage = ?",
                                    VALUES(TEXT(cage)));
    char *map = cage ? stored_map_snapshot(database, cage, &time_s) : NULL;
    reply_add_query(data, "map_labels", database,
                    "SELECT json_group_object(CAST(call AS TEXT), json_array(dictionary, label)) "
                    "FROM json_each(?, '$.calls') "
                    "JOIN heard ON call = value ->> 'call'",
                    VALUES(TEXT(map)));
    cJSON_AddRawToObject(data, "map", map ? map : "null");
    free(map);
    free(cage);
}

/* The modules become one script: their imports go, and their exports become its own names. */
static void write_module(FILE *out, const char *text)
{
    bool is_import = false;
    for (size_t length; *text; text += length) {
        length = strcspn(text, "\n") + 1;
        is_import |= strncmp(text, "import ", 7) == 0;
        size_t skipped = strncmp(text, "export ", 7) == 0 ? 7 : 0;
        if (!is_import)
            fwrite(text + skipped, 1, length - skipped, out);
        is_import &= !memchr(text, ';', length);
    }
}

static void write_page(FILE *out, const char *data)
{
    fprintf(out,
            "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><title>squeakd "
            "report</title>\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
            "'unsafe-inline'; "
            "script-src 'unsafe-inline'; require-trusted-types-for 'script'\">\n"
            "<style>%s</style></head><body><main></main>\n<script type=\"application/json\" "
            "id=\"data\">",
            embedded_find(page_files, "style.css")->text);
    for (; *data; data++) /* no name may end the script */
        *data == '<' ? fputs("\\u003c", out) : fputc(*data, out);
    fputs("</script>\n<script type=\"module\">\n", out);
    for (size_t i = 0; i < COUNT_OF(modules); i++)
        write_module(out, embedded_find(page_files, modules[i])->text);
    fputs("</script></body></html>\n", out);
}

static bool write_files(struct study *study, cJSON *data, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        char name[64];
        snprintf(name, sizeof name, "%s.csv", tables[i].name);
        if (!study_write_csv(study, name, tables[i].sql, error))
            return false;
        /* Of the animals' own values, the page shows only the profile. */
        if (!strstr(name, "_by_animal") || i == 0)
            cJSON_AddItemToObject(data, tables[i].name,
                                  rows_as_json(study->database, tables[i].sql));
    }
    char *path = memory_format("%s/report.html", study->out_folder);
    char *text = cJSON_PrintUnformatted(data);
    struct output output;
    bool is_written = output_open(&output, path, error);
    if (is_written)
        write_page(output.file, text);
    is_written =
        is_written && output_close(&output, !database_check(study->database, error), error);
    if (is_written)
        log_info("wrote %s", path);
    free(text);
    free(path);
    return is_written;
}

bool report_write(struct study *study, const char *against, struct error *error)
{
    struct dictionary_file other = {0};
    char *text = against ? file_read(against, MAX_DICTIONARY_BYTES, NULL, error) : NULL;
    bool is_well =
        !against ||
        (text && (dictionary_file_read(text, &other, error) || error_prefix(error, "%s", against)));
    free(text);
    if (!is_well)
        return false;

    cJSON *data = cJSON_CreateObject();
    work_out_figures(study->database);
    repertoire_describe(study, against ? &other : NULL,
                        cJSON_AddArrayToObject(data, "dictionaries"));
    add_context(study, data);
    if (json_number(cJSON_GetArrayItem(json_field(data, "about"), 0), "mixes_versions") == 1)
        log_warning("calls were labelled by several versions; \"squeakd dictionary relabel-all\" "
                    "makes them comparable");
    bool has_matches =
        database_number(study->database, "SELECT count(*) FROM best_matches", NO_VALUES) > 0;
    is_well =
        !database_check(study->database, error) &&
        (!against || has_matches ||
         error_set(error, "%s has another preset, or other patches, than these calls", against)) &&
        write_files(study, data, error);
    cJSON_Delete(data);
    dictionary_file_free(&other);
    return is_well;
}
