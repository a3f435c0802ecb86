/* Adds the keys of a sheet to a study, as when it is unblinded. The store is not changed. */
#include "daemon/analysis/sheet.h"
#include "daemon/study/study.h"

static struct paths read_texts(struct database *database, const char *sql, struct values values)
{
    struct paths texts = {0};
    for (sqlite3_stmt *rows = database_query(database, sql, values); database_row(database, rows);)
        paths_append(&texts, row_text(rows, 0));
    return texts;
}

static bool add_rows(struct database *database, const struct sheet *sheet, const char *key,
                     const struct paths *values, struct error *error)
{
    database_script(database, "CREATE TEMP TABLE sheet (value TEXT, channel TEXT, metadata, "
                              "PRIMARY KEY (value, channel))");
    sqlite3_stmt *rows =
        database_query(database,
                       "SELECT dense_rank() OVER (ORDER BY lower(value)) - 1, * FROM ("
                       "  SELECT DISTINCT keys ->> ?1 AS value, keys ->> 'channel', start_time "
                       "  FROM pieces JOIN recordings USING (recording) WHERE value NOT NULL)",
                       VALUES(TEXT(key)));
    while (database_row(database, rows) && row_whole(rows, 0) < values->n) {
        struct sheet_row row =
            sheet_row_for(sheet, row_whole(rows, 0), sqlite3_column_int(rows, 2));
        if (fabs(row.start_time_s - row_number(rows, 3)) > 1)
            return error_set(error,
                             "the start of %.300s is not the one that it was analysed with; "
                             "analyse it again with this sheet and --force",
                             row_text(rows, 1));
        database_run(database, "REPLACE INTO sheet (value, channel, metadata) VALUES (?, ?, ?)",
                     VALUES(TEXT(row_text(rows, 1)), TEXT(row_text(rows, 2)), TEXT(row.metadata)));
    }
    database_run(database,
                 "UPDATE pieces SET keys = json_patch(keys, metadata), "
                 "  given_keys = json_patch(given_keys, metadata) FROM sheet "
                 "WHERE value = keys ->> ? AND channel = keys ->> 'channel' AND metadata NOT NULL",
                 VALUES(TEXT(key)));
    return true;
}

bool study_apply_sheet(struct study *study, struct error *error)
{
    struct database *database = study->database;
    const char *path = study->selection.sheet_path;
    struct paths keys = read_texts(database,
                                   "SELECT DISTINCT key FROM pieces, json_each(keys) "
                                   "WHERE value NOT NULL AND key <> 'channel' AND (key <> 'cage' "
                                   "  OR given_keys ->> key NOT NULL OR ?)",
                                   VALUES(WHOLE(study->rules->has_named_cages)));
    const char *key = sheet_find_key(path, &keys, error);
    struct paths values =
        read_texts(database,
                   "SELECT min(keys ->> ?1) FROM pieces WHERE keys ->> ?1 NOT NULL "
                   "GROUP BY lower(keys ->> ?1) ORDER BY lower(keys ->> ?1)",
                   VALUES(TEXT(key ? key : "file")));
    struct sheet *sheet = key ? sheet_read(path, key, &values, error) : NULL;
    bool is_well = sheet && (add_rows(database, sheet, key, &values, error) ||
                             error_prefix(error, "%s", path));
    sheet_destroy(sheet);
    paths_free(&values);
    paths_free(&keys);
    return is_well;
}
