#include "daemon/study/export.h"

#include "daemon/store/calls.h"
#include "daemon/store/calls_table.h"
#include "daemon/store/overviews.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"

#include <stdlib.h>
#include <string.h>

#define SELECTION_CALLS_SQL                                                                          \
    "selection CROSS JOIN labelled_calls AS calls USING (call) CROSS JOIN chosen ON chosen.rowid = " \
    "piece "

/* With a column for the trial and for each key of the metadata. */
static bool write_csv(struct study *study, struct error *error)
{
    char *keys = database_text(
        study->database,
        "SELECT group_concat(printf(', keys ->> %Q AS \"%w\"', key, iif(key IN (SELECT name FROM "
        "pragma_table_info('labelled_calls')), 'my_' || key, key)), '') FROM known_keys WHERE key "
        "NOT IN ('file', 'channel') "
        "AND (key <> 'cage' OR EXISTS (SELECT * FROM recordings WHERE metadata ->> 'cage' NOT "
        "NULL))",
        NO_VALUES);
    char *view = memory_format("CREATE TEMP VIEW exported AS SELECT " CALLS_TABLE_COLUMNS
                               "%s FROM selection CROSS JOIN labelled_calls AS calls USING (call) "
                               "CROSS JOIN (SELECT rowid AS piece, keys FROM chosen) USING (piece) "
                               "JOIN recordings USING (recording) ORDER BY selection.call",
                               keys ? keys : "");
    database_script(study->database, view);
    free(view);
    free(keys);
    return study_write_csv(study, "calls.csv", "SELECT * FROM exported", error) &&
           study_write_csv(study, "listening.csv",
                           "SELECT cage, source AS file, channel, recording, at_s AS from_s, end_s "
                           "AS to_s, time FROM chosen JOIN recordings USING (recording)",
                           error) &&
           study_write_csv(study, "trials.csv",
                           "SELECT cage, name, " ISO("from_time") " AS started, " ISO(
                               "to_time") " AS stopped, metadata FROM trials",
                           error) &&
           study_write_csv(study, "marks.csv", "SELECT cage, time, text FROM marks", error);
}

static bool write_jsonl(struct study *study, struct error *error)
{
    char *path = memory_format("%s/calls.jsonl", study->out_folder);
    struct output output;
    bool is_open = output_open(&output, path, error);
    free(path);
    if (!is_open)
        return false;
    sqlite3_stmt *rows =
        database_query(study->database,
                       "SELECT " CURRENT_EVENT_SQL ", keys FROM " SELECTION_CALLS_SQL
                       "JOIN events USING (seq) ORDER BY selection.call",
                       NO_VALUES);
    while (database_row(study->database, rows)) {
        /* A file's name need not be UTF-8. */
        char *keys = memory_text(row_text(rows, 1));
        utf8_repair(keys);
        fprintf(output.file, "%.*s,\"keys\":%s}\n", sqlite3_column_bytes(rows, 0) - 1,
                row_text(rows, 0), keys);
        free(keys);
    }
    return output_close(&output, !database_check(study->database, error), error);
}

bool export_knows(const char *format)
{
    return strcmp(format, "csv") == 0 || strcmp(format, "jsonl") == 0 || format_named(format);
}

bool export_tables(struct study *study, const char *format, struct error *error)
{
    bool is_written = format_named(format)
                          ? export_per_audio_file(study, format_named(format), error)
                      : strcmp(format, "csv") == 0 ? write_csv(study, error)
                                                   : write_jsonl(study, error);
    if (is_written)
        log_info("wrote %.0f calls to %s",
                 database_number(study->database, "SELECT count(*) FROM selection", NO_VALUES),
                 study->out_folder);
    return is_written;
}
