#include "daemon/study/export.h"
#include "daemon/system/files.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

/* After the audio file, so that other tools pair them, unless that would give two tables one name.
 */
static void add_sound(struct database *database, int64_t recording, double from_s, const char *name)
{
    database_run(database,
                 "INSERT INTO sounds VALUES (?1, ?2, ?3 || iif(EXISTS (SELECT * FROM sounds WHERE "
                 "name = ?3), '_recording-' || ?1, ''))",
                 VALUES(WHOLE(recording), REAL(from_s), TEXT(name)));
}

static void add_continuous_audio(struct study *study, const char *cage)
{
    char *folder = memory_format("%s/audio/%s", study->store_folder, cage);
    DIR *listing = opendir(folder);
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        char *rest = strstr(entry->d_name, "_recording-");
        int64_t recording = rest ? strtoll(rest + strlen("_recording-"), &rest, 10) : 0;
        if (!rest || strncmp(rest, "_frame-", strlen("_frame-")) != 0)
            continue;
        int64_t frame = strtoll(rest + strlen("_frame-"), &rest, 10);
        if (strcmp(rest, ".flac") == 0)
            database_run(study->database,
                         "INSERT OR IGNORE INTO sounds SELECT recording, 1.0 * ? / rate_hz, "
                         "replace(?, '.flac', '') FROM recordings "
                         "WHERE recording = ? AND cage = ?",
                         VALUES(WHOLE(frame), TEXT(entry->d_name), WHOLE(recording), TEXT(cage)));
    }
    if (listing)
        closedir(listing);
    free(folder);
}

static char *name_after_file(const char *path, int channel, bool has_channels)
{
    const char *file = basename(path);
    int length = (int)(strrchr(file, '.') ? (size_t)(strrchr(file, '.') - file) : strlen(file));
    return has_channels ? memory_format("%.*s_channel-%d", length, file, channel)
                        : memory_format("%.*s", length, file);
}

static void list_sounds(struct study *study)
{
    struct database *database = study->database;
    database_script(
        database,
        "CREATE TEMP TABLE sounds (recording, from_s, name TEXT PRIMARY KEY COLLATE NOCASE)");
    sqlite3_stmt *rows =
        database_query(database, "SELECT DISTINCT cage FROM recordings", NO_VALUES);
    while (database_row(database, rows))
        add_continuous_audio(study, row_text(rows, 0));

    bool is_live =
        database_number(database, "SELECT 1 FROM meta WHERE key = 'live'", NO_VALUES) == 1;
    rows = database_query(
        database,
        "SELECT recording, source, channel, min(channel) OVER file < max(channel) OVER file, "
        "  cage || '_recording-' || recording FROM recordings "
        "WHERE recording NOT IN (SELECT recording FROM sounds WHERE from_s = 0) "
        "WINDOW file AS (PARTITION BY source) ORDER BY recording",
        NO_VALUES);
    while (database_row(database, rows)) {
        char *name = is_live ? memory_text(row_text(rows, 4))
                             : name_after_file(row_text(rows, 1), sqlite3_column_int(rows, 2),
                                               sqlite3_column_int(rows, 3));
        add_sound(database, sqlite3_column_int64(rows, 0), 0, name);
        free(name);
    }
}

struct sound {
    int64_t recording;
    double from_s, to_s;
    const char *name;
    int channel;
};

static bool write_table(struct study *study, const struct format *format, struct sound sound,
                        struct error *error)
{
    char *path = memory_format("%s/%s%s", study->out_folder, sound.name, format->ending);
    struct output output;
    bool is_open = output_open(&output, path, error);
    free(path);
    if (!is_open)
        return false;
    sqlite3_stmt *rows = database_query(
        study->database,
        "SELECT onset_s - ?2, offset_s - ?2, duration_ms, start_hz, end_hz, min_hz, max_hz, "
        "mean_hz, energy_db, peak_dbfs, "
        "  silence_after_ms / 1e3, coalesce(name, label, 'call') FROM ("
        "    SELECT calls.*, lead(silence_ms) OVER (ORDER BY onset_s) AS silence_after_ms "
        "    FROM labelled_calls AS calls JOIN intervals USING (call) "
        "    WHERE recording = ?1 AND onset_s >= ?2 AND onset_s < ?3 AND NOT rejected) "
        "JOIN selection USING (call) ORDER BY onset_s",
        VALUES(WHOLE(sound.recording), REAL(sound.from_s), REAL(sound.to_s)));
    fputs(format->header, output.file);
    for (size_t number = 1; database_row(study->database, rows); number++) {
        struct exported_call call = {.number = number,
                                     .channel = sound.channel,
                                     .onset_s = row_number(rows, 0),
                                     .offset_s = row_number(rows, 1),
                                     .duration_ms = row_number(rows, 2),
                                     .start_hz = row_number(rows, 3),
                                     .end_hz = row_number(rows, 4),
                                     .min_hz = row_number(rows, 5),
                                     .max_hz = row_number(rows, 6),
                                     .mean_hz = row_number(rows, 7),
                                     .energy_db = row_number(rows, 8),
                                     .peak_dbfs = row_number(rows, 9),
                                     .silence_after_s = row_number(rows, 10),
                                     .label = row_text(rows, 11)};
        format->write(output.file, &call);
    }
    return output_close(&output, true, error);
}

bool export_per_audio_file(struct study *study, const struct format *format, struct error *error)
{
    struct database *database = study->database;
    list_sounds(study);
    /* What a daemon records is mono. */
    sqlite3_stmt *rows = database_query(database,
                                        "SELECT recording, from_s, to_s, name, iif(EXISTS (SELECT "
                                        "* FROM meta WHERE key = 'live'), 1, channel) FROM ("
                                        "    SELECT *, lead(from_s, 1, 1e99) OVER (PARTITION BY "
                                        "recording ORDER BY from_s) AS to_s FROM sounds) AS own "
                                        "JOIN recordings USING (recording) "
                                        "WHERE EXISTS (SELECT * FROM chosen WHERE recording = "
                                        "own.recording AND at_s < to_s AND end_s > from_s)",
                                        NO_VALUES);
    bool is_well = true;
    while (is_well && database_row(database, rows))
        is_well = write_table(study, format,
                              (struct sound){.recording = sqlite3_column_int64(rows, 0),
                                             .from_s = row_number(rows, 1),
                                             .to_s = row_number(rows, 2),
                                             .name = row_text(rows, 3),
                                             .channel = sqlite3_column_int(rows, 4)},
                              error);
    return is_well && !database_check(database, error);
}
