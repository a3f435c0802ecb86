#include "daemon/study/stages.h"

#include <stdio.h>
#include <stdlib.h>

/* A table without a query has a long one, in tables/NAME.sql. */
struct table {
    const char *name, *query;
    /* A table that has keys gives a group, an animal, those keys and a value. Its rows go to
     * NAME_by_animal.csv, and their means over animals go to NAME.csv. */
    const char *keys;
    const char *names;  /* SQL for further columns, which name the types in a row */
    const char *weight; /* the condition that finds a mean's row of temp.type_weights */
    bool sorts_by_key;  /* the means are sorted by their one key, and then by group */
    bool is_shown;      /* the page has the rows of the query; it always has the means */
};

#define NAME_OF(type) "(SELECT name FROM used_types AS named WHERE named.type = " type ")"
#define TYPE_NAME ", " NAME_OF("rows.type") " AS name"
#define CLASS_NAME                                                                                 \
    ", CASE kind WHEN 'type' THEN " NAME_OF("class") " WHEN 'name' THEN class END AS name"
#define TRANSITIONS_SQL(kind)                                                                      \
    "SELECT \"group\", animal, from_class AS from_" kind ", to_class AS to_" kind ", "             \
    "statistic, value FROM transitions WHERE kind = '" kind "'"
#define RATES_SQL                                                                                  \
    "SELECT \"group\", animal, after_s, 60 * calls / listened_s AS value FROM binned_rates "

/* clang-format off */
static const struct table tables[] = {
    {"profile", "SELECT * FROM profile", .keys = "measure", .sorts_by_key = true, .is_shown = true},
    {"spectrum", "SELECT * FROM spectrum", .keys = "frequency_hz"},
    {"measures", "SELECT \"group\", animal, kind, class, measure, statistic, value FROM measures",
     .keys = "kind, class, measure, statistic", .names = CLASS_NAME},
    {"distributions", .keys = "measure, middle"},
    {"usage", "SELECT \"group\", animal, kind, class, n * 1.0 / total AS value FROM usage",
     .keys = "kind, class", .names = CLASS_NAME,
     .weight = "kind = 'type' AND type = class AND is_daily = 0"},
    {"fit",
     "SELECT \"group\", animal, class AS type, spread_of(batches, 'similarity') ->> 'mean' AS value "
     "FROM classes WHERE kind = 'type'",
     .keys = "type", .names = TYPE_NAME},
    {"transitions", TRANSITIONS_SQL("type"), .keys = "from_type, to_type, statistic",
     .names = ", " NAME_OF("from_type") " AS from_name, " NAME_OF("to_type") " AS to_name"},
    {"shape_transitions", TRANSITIONS_SQL("shape"), .keys = "from_shape, to_shape, statistic"},
    {"name_transitions", TRANSITIONS_SQL("name"), .keys = "from_name, to_name, statistic"},
    {"development", .keys = "day, type, statistic", .names = TYPE_NAME,
     .weight = "statistic = 'share' AND type = rows.type AND is_daily = 1 AND day = rows.day"},
    /* A bin that was hardly listened to can have any rate, and so is left out. */
    {"time_course", RATES_SQL "WHERE origin = 'start' AND listened_s >= bin_s / 10", .keys = "after_s"},
    {"around_marks", RATES_SQL "WHERE origin = 'mark'", .keys = "after_s"},
    {"imitation",
     "SELECT \"group\", animal, statistic AS score, round(value, 3) AS value FROM rarefied_animals "
     "WHERE statistic IN ('sound', 'sequence')",
     .keys = "score", .is_shown = true},

    {"types", .is_shown = true},
    {"bouts",
     .query = "SELECT \"group\", animal, source AS file, channel, recording, onset_s, offset_s, "
     KNOWN_SQL("time") " AS time, calls, is_song, types, names "
     "FROM bouts JOIN recordings USING (recording) ORDER BY bout"},
    {"differences", "SELECT * FROM differences ORDER BY measure, rowid", .is_shown = true},
    {"motifs", "SELECT * FROM motifs", .is_shown = true},
    /* Each dictionary that two groups share weighs by its animals. */
    {"group_similarity",
     "SELECT first_group, second_group, aspect, "
     "  round(sum(overlap * animals) / sum(animals * (overlap NOT NULL)), 6) AS overlap "
     "FROM overlaps GROUP BY 1, 2, 3 ORDER BY 3 DESC, 1, 2",
     .is_shown = true},
    {"run_lengths", .names = CLASS_NAME},
    {"fit_by_size", "SELECT * FROM fit_by_size", .is_shown = true},
    {"best_matches",
     "SELECT dictionary, label, other_dictionary, other_label, max(similarity) AS similarity, name, "
     "  other_name FROM prototype_matches JOIN used_types USING (dictionary, label) "
     "GROUP BY 1, 2 ORDER BY 5 DESC, 1, 2",
     .is_shown = true},
    {"tsne",
     "SELECT dictionary, similarity, call, iif(label < 0, 'outlier', label) AS label, x, y, name, "
     "  type FROM tsne JOIN used_types USING (dictionary, label)",
     .is_shown = true},
    {"maps", "SELECT * FROM maps", .is_shown = true},
    {"trigger_counts", .is_shown = true},
    {"trigger_delays", .is_shown = true},
    {"trigger_pitch", .is_shown = true},
    {"trigger_response", .is_shown = true},
    {"trigger_response_by_day", .is_shown = true},
};
/* clang-format on */

void rows_add_json(cJSON *data, const char *name, struct database *database, const char *sql,
                   struct values values)
{
    cJSON *list = cJSON_AddArrayToObject(data, name);
    sqlite3_stmt *rows = database_query(database, sql, values);
    while (database_row(database, rows)) {
        cJSON *item = cJSON_CreateObject();
        for (int column = 0; column < sqlite3_column_count(rows); column++)
            if (sqlite3_column_type(rows, column) == SQLITE_TEXT)
                json_add_text(item, sqlite3_column_name(rows, column), row_text(rows, column));
            else
                cJSON_AddNumberToObject(item, sqlite3_column_name(rows, column),
                                        rounded(row_number(rows, column), 6));
        char *text = json_finish(item); /* which takes far less memory than the object */
        cJSON_AddItemToArray(list, cJSON_CreateRaw(text));
        free(text);
    }
}

/* Keeps a query's rows in temp.rows, so that two files and the page need only one run of it. */
static void hold_rows(struct database *database, const char *query)
{
    char *script =
        memory_format("DROP TABLE IF EXISTS temp.rows; CREATE TEMP TABLE rows AS %s", query);
    database_script(database, script);
    free(script);
}

/* Each animal gives one value, so an animal that calls much weighs no more than another. */
static char *means_sql(const struct table *table, const char *names)
{
    return memory_format(
        "SELECT \"group\", %s, s ->> 'n' AS animals, round(weight * (s ->> 'mean'), 6) AS mean, "
        "  round(weight * (s ->> 'sd') / sqrt(s ->> 'n'), 6) AS sem%s%s FROM ("
        "  SELECT *, spread(value) AS s, coalesce(("
        "    SELECT weight FROM type_weights WHERE \"group\" = rows.\"group\" AND %s), 1) AS weight "
        "  FROM rows GROUP BY \"group\", %s) AS rows%s",
        table->keys, names, table->weight ? ", round(weight, 6) AS weight" : "",
        table->weight ? table->weight : "false", table->keys,
        table->sorts_by_key ? " ORDER BY 2, 1" : "");
}

/* Takes over `sql`. The rows are added to `data` too, unless that is NULL. */
static bool write_file(struct study *study, const char *name, char *sql, cJSON *data,
                       struct error *error)
{
    char file[64];
    snprintf(file, sizeof file, "%s.csv", name);
    study_keep_sql(study, sql);
    if (data)
        rows_add_json(data, name, study->database, sql, NO_VALUES);
    return study_write_csv(study, file, sql, error);
}

static bool write_table(struct study *study, const struct table *table, cJSON *data,
                        struct error *error)
{
    char name[48];
    snprintf(name, sizeof name, "%s.sql", table->name);
    hold_rows(study->database, table->query ? table->query : study_sql(name));
    const char *names = table->names ? table->names : "";
    cJSON *shown = table->is_shown ? data : NULL;
    if (!table->keys)
        return write_file(study, table->name, memory_format("SELECT *%s FROM rows", names), shown,
                          error);
    snprintf(name, sizeof name, "%s_by_animal", table->name);
    char *sql =
        memory_format("SELECT *%s FROM rows ORDER BY \"group\", animal, %s", names, table->keys);
    return write_file(study, name, sql, shown, error) &&
           write_file(study, table->name, means_sql(table, names), data, error);
}

/* Turns the cells into one wide row for each animal. SQLite allows 2000 columns. The outer SELECT
 * makes it number any columns whose names differ only in letter case. */
static bool write_animals(struct study *study, struct error *error)
{
    hold_rows(study->database, study_sql("animal_cells.sql"));
    char *columns = database_text(
        study->database,
        "SELECT group_concat(printf(', max(iif(name = %Q, value, NULL)) AS \"%w\"', name, name), '') "
        "FROM (SELECT name FROM rows GROUP BY 1 "
        "  ORDER BY min(part), length(name) * (min(part) = 3), name LIMIT 1900)",
        NO_VALUES);
    char *sql =
        memory_format("SELECT * FROM (SELECT \"group\", animal%s "
                      "FROM rows JOIN groups USING (\"group\") GROUP BY groups.rowid, animal)",
                      columns ? columns : "");
    free(columns);
    return write_file(study, "animals", sql, NULL, error);
}

bool tables_write(struct study *study, cJSON *data, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (!write_table(study, &tables[i], data, error))
            return false;
    return write_animals(study, error);
}
