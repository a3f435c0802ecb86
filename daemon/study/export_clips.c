#include "daemon/audio/clips.h"
#include "daemon/proofreading/call_clips.h"
#include "daemon/study/export.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"
#include "proto/json.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum {
    RIFF_HEADER_BYTES = 8,
};

static void write_length(FILE *out, size_t bytes)
{
    uint32_t length = htole32((uint32_t)bytes);
    fwrite(&length, sizeof length, 1, out);
}

/* Writes the clip as it is, and then a GUANO chunk that is padded to an even length. */
static bool write_clip(const struct study *study, const char *name, const char *wav,
                       size_t wav_bytes, const char *guano, struct error *error)
{
    struct output output;
    if (!study_open_output(study, name, &output, error))
        return false;
    size_t guano_bytes = strlen(guano) + strlen(guano) % 2;
    fputs("RIFF", output.file);
    write_length(output.file, wav_bytes + guano_bytes);
    fwrite(wav + RIFF_HEADER_BYTES, 1, wav_bytes - RIFF_HEADER_BYTES, output.file);
    fputs("guan", output.file);
    write_length(output.file, guano_bytes);
    fprintf(output.file, "%-*s", (int)guano_bytes, guano);
    return output_close(&output, true, error);
}

bool export_clips(struct study *study, struct error *error)
{
    /* clang-format off */
    sqlite3_stmt *rows = database_query(
        study->database,
        "SELECT call, printf('GUANO|Version: 1.0\n"
        "%s"
        "Samplerate: %d\n"
        "Firmware Version: squeakd %s\n"
        "Squeakd|Cage: %s\n"
        "Squeakd|Call: %d\n"
        "Squeakd|Onset: %.6f\n"
        "Squeakd|Dictionary: %s\n"
        "Squeakd|Label: %s\n"
        "Squeakd|Name: %s\n', "
        "  coalesce('Timestamp: ' || " ISO_SQL(KNOWN_SQL("sort_time")
        " - min(onset_s, (settings ->> '$.\"audio.margin_ms\"') / 1e3)") " || char(10), ''), "
        "  rate_hz, squeakd, calls.cage, call, onset_s, "
        "  calls.dictionary, label, name), source "
        "FROM exported CROSS JOIN labelled_calls AS calls USING (call) "
        "JOIN recordings USING (recording)",
        NO_VALUES);
    /* clang-format on */
    struct call_clips clips = {study->database};
    size_t n_missing = 0;
    bool is_well = true;
    while (is_well && database_row(study->database, rows)) {
        uint64_t call = row_whole(rows, 0);
        char *exported = clip_name(call);
        /* Clips get passed around, and a path can name a person or a project. */
        const char *file = basename(row_text(rows, 2));
        char *guano = memory_format("%sOriginal Filename: %.*s\n", row_text(rows, 1),
                                    (int)strcspn(file, "\r\n"), file);
        utf8_repair(guano);
        size_t bytes = 0;
        const struct study_part *part = &study->parts[study->n_parts - 1];
        while (part->calls_before >= call)
            part--;
        char *wav = call_clips_read(&clips, call, part->folder, part->calls_before, &bytes);
        if (wav && bytes > RIFF_HEADER_BYTES)
            is_well = write_clip(study, exported, wav, bytes, guano, error);
        else
            n_missing++;
        free(wav);
        free(guano);
        free(exported);
    }
    call_clips_close(&clips);
    if (n_missing)
        log_warning("%zu calls have no clip that can be read, and no file to cut one from",
                    n_missing);
    return is_well && !database_check(study->database, error);
}
