#include "daemon/study/figures.h"

#include "daemon/study/dispersions.h"
#include "daemon/study/imitation_scores.h"
#include "daemon/study/syntax.h"

#include <stdio.h>

#define NAME_OF(type) "(SELECT name FROM types_heard AS named WHERE named.type = " type ")"
#define TYPE_NAME ", " NAME_OF("rows.type") " AS name"
#define CLASS_NAME                                                                                 \
    ", CASE kind WHEN 'type' THEN " NAME_OF("class") " WHEN 'name' THEN class END AS name"

/* The weight of a type's mean share; see dictionary_weights in figures.sql. Other means have 1. */
#define WEIGHT_OF(type, day, is_share)                                                                     \
    "coalesce((SELECT weight FROM dictionary_weights AS own JOIN types_heard AS typed USING (dictionary) " \
    "WHERE " is_share " AND own.\"group\" = rows.\"group\" AND own.day = " day                             \
    " AND typed.type = " type "), 1)"

/* Each animal gives one value, so an animal that calls much weighs no more than another. */
/* clang-format off */
#define TABLES(name, keys, names, shows_animals, weight, last_columns) \
    {name "_by_animal", \
     "SELECT *" names " FROM by_animal_" name " AS rows ORDER BY \"group\", animal, " keys, \
     shows_animals}, \
    {name, \
     "SELECT \"group\", " keys ", s ->> 'n' AS animals, round(weight * (s ->> 'mean'), 6) AS mean, " \
     "  round(weight * (s ->> 'sd') / sqrt(s ->> 'n'), 6) AS sem" names last_columns " FROM (" \
     "  SELECT *, spread(value) AS s, " weight " AS weight " \
     "  FROM by_animal_" name " AS rows GROUP BY \"group\", " keys ") AS rows", \
     true}
#define FIGURE(name, keys, names, shows_animals) TABLES(name, keys, names, shows_animals, "1", "")
#define SHARES(name, keys, names, weight) \
    TABLES(name, keys, names, false, weight, ", round(weight, 6) AS weight")

static const struct {
    const char *name, *sql;
    bool is_shown; /* in the page */
} tables[] = {
    FIGURE("profile", "measure", "", true),
    FIGURE("spectrum", "frequency_hz", "", false),
    FIGURE("measures", "kind, class, measure, statistic", CLASS_NAME, false),
    FIGURE("distributions", "measure, middle", "", false),
    SHARES("usage", "kind, class", CLASS_NAME, WEIGHT_OF("class", "''", "kind = 'type'")),
    FIGURE("fit", "type", TYPE_NAME, false),
    FIGURE("transitions", "from_type, to_type, statistic",
           ", " NAME_OF("from_type") " AS from_name, " NAME_OF("to_type") " AS to_name", false),
    FIGURE("shape_transitions", "from_shape, to_shape, statistic", "", false),
    FIGURE("name_transitions", "from_name, to_name, statistic", "", false),
    SHARES("development", "day, type, statistic", TYPE_NAME,
           WEIGHT_OF("rows.type", "rows.day", "statistic = 'share'")),
    FIGURE("time_course", "after_s", "", false),
    FIGURE("around_marks", "after_s", "", false),
    FIGURE("imitation", "score", "", true),
    {"types", "SELECT * FROM type_descriptions", true},
    {"bouts",
     "SELECT \"group\", animal, source AS file, channel, recording, onset_s, offset_s, "
     KNOWN_SQL("time") " AS time, "
     "  calls, is_song, types, names FROM bouts JOIN recordings USING (recording) ORDER BY bout",
     false},
    {"differences",
     "SELECT *, (\"group\", other_group) IN (SELECT \"group\", other_group FROM unequal_snr) "
     "  AS snr_differs FROM differences",
     true},
    {"animals", "SELECT * FROM wide_animals", false},
    {"motifs", "SELECT * FROM motifs", true},
    {"group_similarity",
     "SELECT first_group, second_group, aspect, round(overlap, 6) AS overlap FROM group_similarity",
     true},
    {"run_lengths", "SELECT *" CLASS_NAME " FROM run_lengths", false},
    {"fit_by_size", "SELECT * FROM fit_by_size", true},
    {"best_matches", "SELECT * FROM best_matches ORDER BY similarity DESC", true},
    {"tsne",
     "SELECT dictionary, similarity, call, iif(label < 0, 'outlier', label) AS label, x, y, name, "
     "  type FROM tsne JOIN types_heard USING (dictionary, label)",
     true},
    {"maps",
     "SELECT maps.\"group\", maps.animal, maps.day, call, x, y, type, any_name AS name, z, progress "
     "FROM maps CROSS JOIN heard USING (call) ORDER BY maps.rowid", true},
};
/* clang-format on */

void figures_compute(struct database *database, const struct batches *batches)
{
    dispersions_compute(database, batches);
    syntax_compute(database, batches);
    imitation_scores_compute(database);
    database_script(database, study_sql("figures.sql"));
    database_script(database, study_sql("time_courses.sql"));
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
        if (tables[i].is_shown)
            cJSON_AddItemToObject(data, tables[i].name,
                                  rows_as_json(study->database, tables[i].sql));
    }
    return true;
}
