#include "daemon/study/stages.h"

#include <stdio.h>
#include <stdlib.h>

/* A table without a query has a long one, in tables/NAME.sql. */
struct table {
    const char *name, *about, *query;
    /* A table that has keys gives a group, an animal, those keys and a value. Its rows go to
     * NAME_by_animal.csv, and their means over animals go to NAME.csv. */
    const char *keys;
    const char *names;  /* SQL for further columns, which name the types in a row */
    const char *weight; /* the condition that finds a mean's row of temp.type_weights */
    bool sorts_by_key;  /* the means are sorted by their one key, and then by group */
    bool is_shown;      /* the page has the rows of the query; it always has the means */
    const char *shown;  /* The page has only the rows that meet this condition, if there is one. */
};

#define NAME_OF(type) "(SELECT name FROM used_types AS named WHERE named.type = " type ")"
#define TYPE_NAME ", " NAME_OF("rows.type") " AS name"
#define CLASS_NAME                                                                                 \
    ", CASE kind WHEN 'type' THEN " NAME_OF("class") " WHEN 'name' THEN class END AS name"
#define TRANSITIONS_SQL(kind)                                                                      \
    "SELECT \"group\", animal, from_class AS from_" kind ", to_class AS to_" kind ", "             \
    "statistic, value FROM transitions WHERE kind = '" kind "'"
#define DRAWN_SQL "\"group\" IN (SELECT \"group\" FROM groups WHERE is_drawn)"
#define RATES_SQL                                                                                  \
    "SELECT \"group\", animal, after_s, 60 * calls / listened_s AS value FROM binned_rates "

/* clang-format off */
static const struct table tables[] = {
    {"profile", "how much, how soon and how predictably animals call",
     "SELECT * FROM profile", .keys = "measure", .sorts_by_key = true, .is_shown = true},
    {"spectrum", "the mean spectrum of the calls",
     "SELECT * FROM spectrum", .keys = "frequency_hz", .shown = DRAWN_SQL},
    {"measures", "each measure, for all calls and for each class",
     "SELECT \"group\", animal, kind, class, measure, statistic, value FROM measures",
     .keys = "kind, class, measure, statistic", .names = CLASS_NAME,
     .shown = "statistic = 'median' AND " DRAWN_SQL},
    {"distributions", "histograms of each measure",
     .keys = "measure, middle", .shown = DRAWN_SQL},
    {"usage", "the share of calls of each type, name and shape",
     "SELECT \"group\", animal, kind, class, n * 1.0 / total AS value FROM usage",
     .keys = "kind, class", .names = CLASS_NAME,
     .weight = "kind = 'type' AND type = class AND is_daily = 0", .shown = DRAWN_SQL},
    {"fit", "how well calls match their type",
     "SELECT \"group\", animal, class AS type, spread_of(batches, 'similarity') ->> 'mean' AS value "
     "FROM classes WHERE kind = 'type'",
     .keys = "type", .names = TYPE_NAME, .shown = DRAWN_SQL},
    {"transitions", "which type follows which",
     TRANSITIONS_SQL("type"), .keys = "from_type, to_type, statistic",
     .names = ", " NAME_OF("from_type") " AS from_name, " NAME_OF("to_type") " AS to_name", .shown = DRAWN_SQL},
    {"shape_transitions", "which shape follows which",
     TRANSITIONS_SQL("shape"), .keys = "from_shape, to_shape, statistic", .shown = DRAWN_SQL},
    {"name_transitions", "which name follows which",
     TRANSITIONS_SQL("name"), .keys = "from_name, to_name, statistic", .shown = DRAWN_SQL},
    {"development", "each type on each day",
     .keys = "day, type, statistic", .names = TYPE_NAME,
     .weight = "statistic = 'share' AND type = rows.type AND is_daily = 1 AND day = rows.day",
     .shown = "\"group\" IN (SELECT \"group\" FROM groups WHERE is_drawn OR (is_series_drawn AND level = day))"},
    /* A bin that was hardly listened to can have any rate, and so is left out. */
    {"time_course", "calls per minute since the trial or file began",
     RATES_SQL "WHERE origin = 'start' AND listened_s >= bin_s / 10", .keys = "after_s", .shown = DRAWN_SQL},
    {"around_marks", "calls per minute around the marks",
     RATES_SQL "WHERE origin = 'mark'", .keys = "after_s", .shown = DRAWN_SQL},
    {"imitation", "likeness to the tutor",
     "SELECT \"group\", animal, statistic AS score, round(value, 3) AS value FROM rarefied_animals "
     "WHERE statistic IN ('sound', 'sequence')",
     .keys = "score", .is_shown = true},

    {"types", "each type",
     .is_shown = true},
    {"days", "each animal's rate on each day",
     .is_shown = true},
    {"bouts", "each bout",
     .query = "SELECT \"group\", animal, source AS file, channel, recording, onset_s, offset_s, "
     KNOWN_SQL("time") " AS time, calls, is_song, types, names "
     "FROM bouts JOIN recordings USING (recording) ORDER BY bout"},
    {"differences", "the contrasts between groups, with their intervals and tests",
     "SELECT * FROM differences ORDER BY measure, rowid", .is_shown = true,
     .shown = "1 ORDER BY family <> 'main', q IS NULL, p, contrast <> 'overall' LIMIT 2000"},
    {"motifs", "each motif and its variants",
     "SELECT * FROM motifs", .is_shown = true},
    /* Each dictionary that two groups share weighs by its animals. */
    {"group_similarity", "how far groups overlap in their types and steps",
     "SELECT first_group, second_group, aspect, "
     "  round(sum(overlap * animals) / sum(animals * (overlap NOT NULL)), 6) AS overlap "
     "FROM overlaps GROUP BY 1, 2, 3 ORDER BY 3 DESC, 1, 2",
     .is_shown = true, .shown = "1 LIMIT 200"},
    {"run_lengths", "the lengths to which statistics were rarefied",
     .names = CLASS_NAME},
    {"fit_by_size", "the fit of dictionaries of other sizes",
     "SELECT * FROM fit_by_size", .is_shown = true},
    {"best_matches", "the most similar type of the tutor for each type",
     "SELECT dictionary, label, other_dictionary, other_label, max(similarity) AS similarity, name, "
     "  other_name FROM prototype_matches JOIN used_types USING (dictionary, label) "
     "GROUP BY 1, 2 ORDER BY 5 DESC, 1, 2",
     .is_shown = true},
    {"tsne", "a layout of up to 1,500 calls of each dictionary",
     "SELECT dictionary, similarity, call, iif(label < 0, 'outlier', label) AS label, x, y, name, "
     "  type FROM tsne JOIN used_types USING (dictionary, label)",
     .is_shown = true},
    {"maps", "the dots of the map of each day",
     "SELECT * FROM maps", .is_shown = true},
    {"trigger_counts", "what each trigger decided each day",
     .is_shown = true},
    {"trigger_delays", "the delays of its output",
     .is_shown = true},
    {"trigger_pitch", "the pitch at its moment each day",
     .is_shown = true},
    {"trigger_response", "calling around its firings",
     .is_shown = true},
    {"trigger_response_by_day", "calling before and after its firings each day",
     .is_shown = true},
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

/* A table without rows gets no file. Each of the others gets a line in temp.written_tables. */
static bool write_file(struct study *study, const char *name, const char *about, const char *sql,
                       struct error *error)
{
    if (!database_has_row(study->database, "SELECT 1 FROM rows", NO_VALUES))
        return !database_check(study->database, error);
    char file[64];
    snprintf(file, sizeof file, "%s.csv", name);
    database_run(study->database, "INSERT INTO written_tables (name, about) VALUES (?, ?)",
                 VALUES(TEXT(file), TEXT(about)));
    return study_write_csv(study, file, sql, error);
}

static void add_to_page(struct study *study, const char *name, const char *sql,
                        const char *condition, cJSON *data)
{
    char *shown = memory_format("SELECT * FROM (%s) WHERE %s", sql, condition ? condition : "1");
    rows_add_json(data, name, study->database, study_keep_sql(study, shown), NO_VALUES);
}

static bool write_table(struct study *study, const struct table *table, cJSON *data,
                        struct error *error)
{
    char name[48], about[160];
    snprintf(name, sizeof name, "%s.sql", table->name);
    hold_rows(study->database, table->query ? table->query : study_sql(name));
    const char *names = table->names ? table->names : "";
    const char *sql = study_keep_sql(
        study, table->keys ? memory_format("SELECT *%s FROM rows ORDER BY \"group\", animal, %s",
                                           names, table->keys)
                           : memory_format("SELECT *%s FROM rows", names));
    snprintf(name, sizeof name, "%s%s", table->name, table->keys ? "_by_animal" : "");
    snprintf(about, sizeof about, "%s%s", table->about, table->keys ? ": each animal" : "");
    if (table->is_shown)
        add_to_page(study, name, sql, table->shown, data);
    if (!write_file(study, name, about, sql, error))
        return false;
    if (!table->keys)
        return true;
    sql = study_keep_sql(study, means_sql(table, names));
    add_to_page(study, table->name, sql, table->shown, data);
    snprintf(about, sizeof about, "%s: the mean of each group", table->about);
    return write_file(study, table->name, about, sql, error);
}

/* The design's keys get columns of their own, unless the table has one of that name. */
static bool write_tidy(struct study *study, cJSON *data, struct error *error)
{
    char *columns = database_text(
        study->database,
        "SELECT group_concat(printf(', %s AS \"%w\"', source, "
        "  iif(key IN ('animal', 'measure', 'value', 'calls', 'listened_s'), 'my_', '') || key), '') FROM ("
        "  SELECT key, printf('(SELECT value FROM group_values WHERE \"group\" = own.\"group\" "
        "    AND position = %d)', position) AS source FROM design_keys "
        "  UNION ALL SELECT block_key, 'coalesce(block, animal)' FROM asked "
        "  WHERE block_key NOT IN (SELECT key FROM design_keys) AND block_key NOT NULL)",
        NO_VALUES);
    char *sql = memory_format(
        "SELECT animal%s, "
        "  (SELECT value FROM outcomes WHERE \"group\" = own.\"group\" AND animal = own.animal "
        "    AND measure = 'calls') AS calls, "
        "  (SELECT round(value, 3) FROM outcomes WHERE \"group\" = own.\"group\" "
        "    AND animal = own.animal AND measure = 'listened_s') AS listened_s, "
        "  measure, round(value, 6) AS value "
        "FROM outcomes AS own JOIN units USING (animal) JOIN groups USING (\"group\") "
        "WHERE value NOT NULL ORDER BY measure, groups.rowid, animal",
        columns ? columns : "");
    hold_rows(study->database, sql);
    free(sql);
    free(columns);
    rows_add_json(data, "outcomes", study->database,
                  "SELECT \"group\", animal, measure, value FROM outcomes "
                  "WHERE value NOT NULL AND measure NOT IN (SELECT measure FROM profile) "
                  "  AND (NOT is_share OR (SELECT count(*) <= 100 FROM groups))",
                  NO_VALUES);
    return write_file(study, "tidy",
                      "a row for each value that is compared, for your own statistics",
                      "SELECT * FROM rows", error);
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
    return write_file(study, "animals", "one wide row for each animal", study_keep_sql(study, sql),
                      error);
}

bool tables_write(struct study *study, cJSON *data, struct error *error)
{
    database_script(study->database, "CREATE TEMP TABLE written_tables (name, about)");
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (!write_table(study, &tables[i], data, error))
            return false;
    return write_animals(study, error) && write_tidy(study, data, error) &&
           study_write_csv(study, "index.csv",
                           "SELECT name AS \"table\", about FROM written_tables ORDER BY 1", error);
}
