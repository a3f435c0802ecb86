#include "daemon/study/figures.h"

#include "core/signal/measures.h"
#include "daemon/study/functions.h"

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
    FIGURE("shape_transitions", "from_shape, to_shape, statistic"),
    {"types", "SELECT * FROM type_descriptions"},
    FIGURE("development", "day, type, statistic"),
    {"group_similarity", "SELECT first_group, second_group, aspect, round(overlap, 6) AS overlap "
                         "FROM group_similarity"},
    {"fit_by_size", "SELECT * FROM fit_by_size"},
    {"best_matches",
     "SELECT dictionary, label, other_dictionary, other_label, max(similarity) AS similarity "
     "FROM best_matches GROUP BY 1, 2 ORDER BY 5 DESC"},
};

void figures_compute(struct database *database)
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

cJSON *rows_as_json(struct database *database, const char *sql)
{
    cJSON *list = cJSON_CreateArray();
    sqlite3_stmt *rows = database_query(database, sql, NO_VALUES);
    while (database_row(database, rows)) {
        cJSON *item = cJSON_CreateObject();
        for (int column = 0; column < sqlite3_column_count(rows); column++)
            if (sqlite3_column_type(rows, column) == SQLITE_TEXT)
                json_add_text(item, sqlite3_column_name(rows, column), row_text(rows, column));
            else
                cJSON_AddNumberToObject(item, sqlite3_column_name(rows, column),
                                        rounded(row_number(rows, column), 6));
        cJSON_AddItemToArray(list, item);
    }
    return list;
}

bool figures_write(struct study *study, cJSON *data, struct error *error)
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
    return true;
}
