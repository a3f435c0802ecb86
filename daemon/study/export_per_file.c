#include "daemon/audio/continuous_audio.h"
#include "daemon/store/recordings.h"
#include "daemon/study/export.h"

#include <stdlib.h>
#include <string.h>

/* The part of a recording that lies in one audio file. */
struct audio_span {
    uint64_t recording;
    double from_s, to_s;
    const char *name; /* of the audio file, by which other tools pair a table with it */
    int channel;
    struct timeline timeline;
};

struct cage_files {
    struct database *database;
    const char *cage;
    uint64_t recordings_before;
};

static void add_continuous_file(void *user, const struct continuous_file *file)
{
    const struct cage_files *files = user;
    database_run(files->database,
                 "INSERT OR IGNORE INTO audio_files (recording, from_s, name) "
                 "SELECT recording, 1.0 * ? / rate_hz, ? FROM recordings "
                 "WHERE recording = ? AND cage = ?",
                 VALUES(WHOLE(file->first_frame), TEXT(file->name),
                        WHOLE(files->recordings_before + file->recording), TEXT(files->cage)));
}

/* If another table has this name already, the recording's number is added to it. */
static void add_whole_recording(struct database *database, uint64_t recording, const char *name)
{
    database_run(
        database,
        "INSERT INTO audio_files (recording, from_s, name) VALUES (?1, 0, ?2 || "
        "  iif(EXISTS (SELECT * FROM audio_files WHERE name = ?2), '_recording-' || ?1, ''))",
        VALUES(WHOLE(recording), TEXT(name)));
}

static char *name_after_file(const char *path, int channel, bool has_channels)
{
    const char *file = basename(path);
    int length = (int)(strrchr(file, '.') ? (size_t)(strrchr(file, '.') - file) : strlen(file));
    return has_channels ? memory_format("%.*s_channel-%d", length, file, channel)
                        : memory_format("%.*s", length, file);
}

static void list_audio_files(struct study *study)
{
    struct database *database = study->database;
    database_script(
        database,
        "CREATE TEMP TABLE audio_files (recording, from_s, name TEXT PRIMARY KEY COLLATE NOCASE)");
    sqlite3_stmt *rows =
        database_query(database, "SELECT DISTINCT cage FROM recordings", NO_VALUES);
    while (database_row(database, rows))
        for (size_t i = 0; i < study->n_parts; i++)
            continuous_audio_list(study->parts[i].folder, row_text(rows, 0), add_continuous_file,
                                  &(struct cage_files){database, row_text(rows, 0),
                                                       study->parts[i].recordings_before});

    rows = database_query(
        database,
        "SELECT recording, source, channel, min(channel) OVER file < max(channel) OVER file, "
        "  cage || '_recording-' || recording FROM recordings "
        "WHERE recording NOT IN (SELECT recording FROM audio_files WHERE from_s = 0) "
        "WINDOW file AS (PARTITION BY source) ORDER BY recording",
        NO_VALUES);
    while (database_row(database, rows)) {
        char *name = study->rules->has_files
                         ? name_after_file(row_text(rows, 1), sqlite3_column_int(rows, 2),
                                           sqlite3_column_int(rows, 3))
                         : memory_text(row_text(rows, 4));
        add_whole_recording(database, row_whole(rows, 0), name);
        free(name);
    }
}

/* Other tools take the file as it is, so a time-expanded one is slower and lower there, and a T.WAV
 * lacks its silence. The row is one of the query in write_table. */
static struct exported_call call_in_editor(sqlite3_stmt *row, const struct audio_span *span)
{
    double expansion = timeline_expansion(&span->timeline);
    return (struct exported_call){.channel = span->channel,
                                  .onset_s = timeline_editor_s(&span->timeline, row_number(row, 0)),
                                  .offset_s =
                                      timeline_editor_s(&span->timeline, row_number(row, 1)),
                                  .duration_ms = row_number(row, 2) * expansion,
                                  .start_hz = row_number(row, 3) / expansion,
                                  .end_hz = row_number(row, 4) / expansion,
                                  .min_hz = row_number(row, 5) / expansion,
                                  .max_hz = row_number(row, 6) / expansion,
                                  .mean_hz = row_number(row, 7) / expansion,
                                  .energy_db = row_number(row, 8),
                                  .peak_dbfs = row_number(row, 9),
                                  .silence_after_s = row_number(row, 10) * expansion,
                                  .label = row_text(row, 11),
                                  .expansion = expansion};
}

/* A call that runs on into the next file of continuous audio is cut off where its own file ends. */
static bool write_table(struct study *study, const struct format *format, struct audio_span span,
                        struct error *error)
{
    char *name = memory_format("%s%s", span.name, format->ending);
    struct output output;
    bool is_open = output_set_open(study->outputs, name, NAME_IS_SHARED, &output, error);
    free(name);
    if (!is_open)
        return false;
    sqlite3_stmt *rows = database_query(
        study->database,
        "SELECT onset_s - ?2, min(offset_s, ?3) - ?2, duration_ms, start_hz, end_hz, min_hz, "
        "  max_hz, mean_hz, energy_db, peak_dbfs, silence_after_ms / 1e3, "
        /* These tables have no column for outliers. Those of a dictionary that was learned
         * elsewhere may be nothing like their nearest type. */
        "  coalesce(iif(outlier AND coalesce(name_from, 'type') = 'type' AND dictionary IN ("
        "    SELECT dictionary FROM dictionaries WHERE imported), 'outlier', name), label, 'call') "
        "FROM ("
        "  SELECT call, onset_s, offset_s, duration_ms, start_hz, end_hz, min_hz, max_hz, mean_hz, "
        "    energy_db, peak_dbfs, outlier, name_from, dictionary, name, label, "
        "    lead(interval_ms) OVER (ORDER BY onset_s) AS silence_after_ms "
        "  FROM labelled_calls "
        "  WHERE recording = ?1 AND onset_s >= ?2 AND onset_s < ?3 AND NOT rejected) "
        "JOIN exported USING (call) ORDER BY onset_s",
        VALUES(WHOLE(span.recording), REAL(span.from_s), REAL(span.to_s)));
    fputs(format->header, output.file);
    for (size_t number = 1; database_row(study->database, rows); number++) {
        struct exported_call call = call_in_editor(rows, &span);
        call.number = number;
        format->write(output.file, &call);
    }
    return output_close(&output, true, error);
}

bool export_per_audio_file(struct study *study, const struct format *format, struct error *error)
{
    struct database *database = study->database;
    list_audio_files(study);
    /* The audio that a daemon records is mono, whatever its source's channel was. */
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT recording, from_s, to_s, name, iif(has_files, channel, 1), "
        "  " TIMELINE_COLUMNS " FROM ("
        "  SELECT *, lead(from_s, 1, 1e99) OVER (PARTITION BY recording ORDER BY from_s) AS to_s "
        "  FROM audio_files) AS own "
        "JOIN recordings USING (recording), asked "
        "WHERE EXISTS (SELECT * FROM chosen "
        "  WHERE recording = own.recording AND at_s < to_s AND end_s > from_s)",
        NO_VALUES);
    bool is_well = true;
    while (is_well && database_row(database, rows)) {
        struct audio_span span = {.recording = row_whole(rows, 0),
                                  .from_s = row_number(rows, 1),
                                  .to_s = row_number(rows, 2),
                                  .name = row_text(rows, 3),
                                  .channel = sqlite3_column_int(rows, 4),
                                  .timeline = row_timeline(database, rows, 5)};
        is_well = write_table(study, format, span, error);
        free(span.timeline.skips);
    }
    return is_well && !database_check(database, error);
}
