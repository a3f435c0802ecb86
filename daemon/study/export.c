#include "daemon/study/export.h"

#include "daemon/store/calls.h"
#include "daemon/store/calls_table.h"

#include <stdlib.h>
#include <string.h>

/* Calls are numbered in order of time, so they need no sorting. The exceptions are calls that a
 * user has drawn, and those of a file's channels, which were searched side by side. */
static const char *order_sql(const struct study *study)
{
    if (!database_has_row(study->database,
                          "SELECT 1 FROM calls WHERE drawn_contour NOT NULL "
                          "UNION ALL SELECT 1 FROM recordings WHERE channel > 1 AND ?",
                          VALUES(WHOLE(study->rules->has_files))))
        return "exported.call";
    return study->rules->orders_by_clock ? "sort_time, exported.call" : "calls.recording, onset_s";
}

/* SQL for a column for each other clock, which has this time of a row of `table` on that clock. The
 * caller frees it. It is NULL if there are no other clocks. */
static char *clock_columns(struct database *database, const char *table, const char *time)
{
    return database_text(
        database,
        "SELECT group_concat(printf(', (SELECT round(clock_s + rate * (%s.%s - from_s), 6) "
        "FROM clocks WHERE recording = %s.recording AND clock = %Q "
        "AND %s.%s BETWEEN from_s AND to_s ORDER BY from_s DESC) AS \"%w_%w\"', "
        "  ?2, ?1, ?2, clock, ?2, ?1, clock, ?1), '') "
        "FROM (SELECT DISTINCT clock FROM clocks ORDER BY 1)",
        VALUES(TEXT(time), TEXT(table)));
}

/* SQL for a column for each key, to stand beside those of `table`. The caller frees it. */
static char *key_columns(struct database *database, const char *table)
{
    return database_text(database,
                         "SELECT group_concat(printf(', keys ->> %Q AS \"%w\"', key, "
                         "  iif(key IN (SELECT name FROM pragma_table_info(?)), 'my_' || key, key)"
                         "), '') FROM (SELECT key FROM known_keys "
                         "  UNION VALUES ('day'), ('hour'), ('phase')) "
                         "WHERE key NOT IN ('file', 'channel') AND (key <> 'cage' "
                         "  OR EXISTS (SELECT * FROM pieces WHERE given_keys ->> 'cage' NOT NULL))",
                         VALUES(TEXT(table)));
}

/* The query of calls.csv, which has a column for each key and two for each other clock. Its outer
 * SELECT makes SQLite number any columns that have the same name. */
static const char *calls_sql(struct study *study)
{
    struct database *database = study->database;
    char *keys = key_columns(database, "labelled_calls");
    char *onsets = clock_columns(database, "calls", "onset_s");
    char *offsets = clock_columns(database, "calls", "offset_s");
    char *sql = memory_format("SELECT * FROM (SELECT %s%s%s%s "
                              "FROM exported CROSS JOIN labelled_calls AS calls USING (call) "
                              "CROSS JOIN (SELECT rowid AS piece, keys FROM chosen) USING (piece) "
                              "JOIN recordings USING (recording) ORDER BY %s)",
                              CALLS_TABLE_COLUMNS(KNOWN_SQL("sort_time")), keys ? keys : "",
                              onsets ? onsets : "", offsets ? offsets : "", order_sql(study));
    free(offsets);
    free(onsets);
    free(keys);
    return study_keep_sql(study, sql);
}

/* SQL for a column for each setting that any of the rules has. The caller frees it. */
static char *setting_columns(struct database *database)
{
    return database_text(database,
                         "SELECT group_concat(printf(', settings ->> %Q AS \"rule_%w\"', "
                         "  '$.\"' || key || '\"', replace(key, '.', '_')), '') "
                         "FROM (SELECT key FROM rules, json_each(settings) "
                         "  WHERE rule IN (SELECT rule FROM chosen_decisions) "
                         "  GROUP BY key ORDER BY key LIKE 'output.%', min(id), key)",
                         NO_VALUES);
}

/* The query of decisions.csv. */
static const char *decisions_sql(struct study *study)
{
    struct database *database = study->database;
    database_script(database, study_sql("decisions.sql"));
    /* A setting that is a number becomes one, since a text such as "-60" would be guarded. */
    database_script(database,
                    "CREATE TEMP TABLE typed_rules (rule INTEGER PRIMARY KEY, settings);"
                    "INSERT INTO typed_rules (rule, settings) SELECT rule, json_group_object(key, "
                    "  iif(value GLOB '[-0-9]*' AND json_valid(value), value ->> '$', value)) "
                    "FROM rules, json_each(settings) GROUP BY rule");
    char *parts[] = {key_columns(database, "chosen_decisions"),
                     clock_columns(database, "own", "fired_s"),
                     clock_columns(database, "own", "onset_s"),
                     clock_columns(database, "own", "offset_s"), setting_columns(database)};
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendall(
        text, "SELECT * FROM (SELECT file, channel, trigger, call, fired_s, outcome, delivery, "
              "delay_ms, output, pitch_hz, min_hz, max_hz, level_dbfs, early_label, early_name, "
              "confidence, onset_s, offset_s, label, name, cut_short, counts, not_counted_for, "
              "cage, recording, time, rule");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        sqlite3_str_appendall(text, parts[i] ? parts[i] : "");
        free(parts[i]);
    }
    sqlite3_str_appendf(text,
                        " FROM chosen_decisions AS own "
                        "CROSS JOIN (SELECT rowid AS piece, keys FROM chosen) USING (piece) "
                        "LEFT JOIN typed_rules USING (rule) "
                        "ORDER BY %sown.rowid)",
                        study->rules->orders_by_clock ? "time, " : "");
    char *sql = memory_text(sqlite3_str_value(text));
    sqlite3_free(sqlite3_str_finish(text));
    return study_keep_sql(study, sql);
}

static bool write_csv(struct study *study, struct error *error)
{
    /* clang-format off */
    static const char *const tables[][2] = {
        {"listening.csv",
         "SELECT cage, source AS file, channel, recording, at_s AS from_s, end_s AS to_s, "
         KNOWN_SQL("time") " AS time "
         "FROM chosen JOIN recordings USING (recording)"},
        {"sensitivity.csv",
         "SELECT cage, source AS file, channel, recording, from_s, to_s, faintest_dbfs "
         "FROM sensitivity JOIN recordings USING (recording) WHERE EXISTS (SELECT * FROM chosen "
         "  WHERE recording = sensitivity.recording AND at_s < to_s AND end_s > from_s) "
         "ORDER BY recording, from_s"},
        {"trials.csv",
         "SELECT cage, name, " ISO_SQL("from_time") " AS started, " ISO_SQL("to_time")
         " AS stopped, metadata FROM trials"},
        {"marks.csv",
         "SELECT marks.cage, " KNOWN_SQL("time") " AS time, "
         "  text, source AS file, channel, recording, at_s, clock "
         "FROM marks LEFT JOIN recordings USING (recording) ORDER BY mark"},
        {"pulses.csv",
         "SELECT cage, source AS file, channel, recording, onset_s, offset_s, "
         KNOWN_SQL("time") " AS time "
         "FROM pulses JOIN recordings USING (recording) "
         "WHERE recording IN (SELECT recording FROM chosen) ORDER BY recording, onset_s"},
        {"overheard.csv",
         "SELECT calls.cage, source AS file, channel, calls.recording, call, onset_s, offset_s, "
         KNOWN_SQL("calls.time") " AS time, "
         "  from_cage, from_channel, from_call, down_db, snr_db, median_hz "
         "FROM chosen CROSS JOIN calls ON calls.recording = chosen.recording "
         "  AND onset_s >= at_s AND onset_s < end_s "
         "JOIN recordings ON recordings.recording = calls.recording "
         "WHERE from_cage NOT NULL AND superseded ORDER BY calls.recording, onset_s"},
    };
    /* clang-format on */
    if (!study_write_csv(study, "calls.csv", calls_sql(study), error) ||
        !study_write_csv(study, "decisions.csv", decisions_sql(study), error))
        return false;
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (!study_write_csv(study, tables[i][0], tables[i][1], error))
            return false;
    return true;
}

struct json_line {
    FILE *out;
    const char *keys; /* a JSON object */
    bool trusts_file_times;
};

static void write_json_line(void *user, const struct stored_call *call)
{
    const struct json_line *line = user;
    struct stored_call shown = *call;
    shown.row.has_guessed_time &= !line->trusts_file_times;
    cJSON *json = stored_call_json(&shown);
    cJSON_AddRawToObject(json, "keys", line->keys);
    char *text = json_finish(json);
    utf8_repair(text); /* a file's name need not be UTF-8 */
    fprintf(line->out, "%s\n", text);
    free(text);
}

static bool write_jsonl(struct study *study, struct error *error)
{
    struct output output;
    if (!study_open_output(study, "calls.jsonl", &output, error))
        return false;
    char *sql = memory_format(
        "SELECT %s, keys FROM exported CROSS JOIN labelled_calls AS calls USING (call) " CALL_JOINS_SQL
        "CROSS JOIN (SELECT rowid AS piece, keys FROM chosen) USING (piece) ORDER BY %s",
        call_columns_sql(), order_sql(study));
    sqlite3_stmt *rows = database_query(study->database, study_keep_sql(study, sql), NO_VALUES);
    while (database_row(study->database, rows)) {
        struct json_line line = {output.file, row_text(rows, sqlite3_column_count(rows) - 1),
                                 study->selection.trusts_file_times};
        row_visit_call(rows, write_json_line, &line);
    }
    return study_close_output(study, &output, error);
}

bool export_knows(const char *format)
{
    return strcmp(format, "csv") == 0 || strcmp(format, "jsonl") == 0 || format_named(format);
}

bool export_tables(struct study *study, const char *format, struct error *error)
{
    char *script =
        memory_format("CREATE TEMP TABLE exported (call INTEGER PRIMARY KEY, piece INTEGER);"
                      "INSERT INTO exported (call, piece) "
                      "SELECT call, chosen.rowid FROM chosen CROSS JOIN labelled_calls AS calls "
                      "  ON calls.recording = chosen.recording AND onset_s >= at_s "
                      "    AND onset_s < end_s WHERE NOT rejected AND %s",
                      study->call_condition);
    database_script(study->database, script);
    free(script);
    progress_begin_stage(study->progress, STAGE_WRITING, 0);
    bool is_written = format_named(format)
                          ? export_per_audio_file(study, format_named(format), error)
                      : strcmp(format, "csv") == 0 ? write_csv(study, error)
                                                   : write_jsonl(study, error);
    snprintf(study->written, sizeof study->written, "%.0f calls to %s",
             database_number(study->database, "SELECT count(*) FROM exported", NO_VALUES),
             study->out_folder);
    return is_written;
}
