#include "daemon/analysis/file_reader.h"

#include "daemon/audio/read_ahead.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"

#include <stdlib.h>
#include <string.h>

/* Beyond these a table would take far more time and disk than its recording. */
enum {
    MAX_SEGMENTS_PER_S = 500,
    MAX_SEGMENT_OVERLAP = 4,
};
static const double max_segment_s = 10;
static const double overhang_s = 0.05; /* that rounding in another tool's table may cause */

static bool check_segments(const struct annotations *table, const struct sound_file *file,
                           struct error *error)
{
    double length_s = (double)file->n_frames / file->rate_hz;
    double total_s = 0;
    for (const struct annotation *item = table->items; item < table->items + table->n; item++) {
        total_s += item->offset_s - item->onset_s;
        if (item->offset_s - item->onset_s > max_segment_s)
            return error_set(error, "the call at %g s lasts over %g s; are the times in seconds?",
                             item->onset_s, max_segment_s);
        if (item->offset_s > length_s + overhang_s)
            return error_set(error, "the call at %g s ends beyond the recording's %g s",
                             item->onset_s, length_s);
        if (sound_file_skips(file, (uint64_t)llround(item->onset_s * file->rate_hz)))
            return error_set(
                error,
                "the call at %g s lies where the recorder skipped silence; times must count that silence too",
                item->onset_s);
        if (item->channel > file->channels)
            return error_set(error, "the recording has no channel %d", item->channel);
    }
    double room_s = fmax(1, length_s) * file->channels;
    return ((double)table->n <= MAX_SEGMENTS_PER_S * room_s &&
            total_s <= MAX_SEGMENT_OVERLAP * room_s) ||
           error_set(
               error,
               "it has %zu calls, of %.0f s in all, for %g s of audio; the limits are %d calls a second, and %d times the audio's length",
               table->n, total_s, length_s, MAX_SEGMENTS_PER_S, MAX_SEGMENT_OVERLAP);
}

static bool check_table(const char *path, const struct annotation_table *table,
                        const struct sound_file *file, struct error *error)
{
    if (table->path)
        return annotation_table_check(table, (double)file->n_frames / file->rate_hz, error) &&
               (check_segments(&table->rows, file, error) ||
                error_prefix(error, "%s", table->path));
    char *example = path_beside(path, annotation_endings[0]);
    error_write(error, "%s: --segments needs a table beside it, such as %s", path, example);
    free(example);
    return false;
}

/* A row without a channel belongs to the first that is analysed. */
static size_t choose_segments(const struct annotations *table, int channel, bool is_first,
                              uint32_t rate_hz, struct segment *segments)
{
    size_t count = 0;
    for (const struct annotation *item = table->items; item < table->items + table->n; item++)
        if (item->channel ? item->channel == channel : is_first) {
            uint64_t onset = (uint64_t)llround(item->onset_s * rate_hz);
            uint64_t offset = (uint64_t)llround(item->offset_s * rate_hz);
            segments[count++] = (struct segment){onset, offset > onset ? offset : onset + 1};
        }
    return count;
}

static bool analyse_channel(struct file_reader *reader, struct sound_file *file,
                            struct opening *opening, double bytes_per_frame, struct error *error)
{
    if (file->n_read && !sound_file_rewind(file))
        return error_set(error, "cannot be read a second time, for its next channel");
    struct read_ahead *ahead =
        read_ahead_start(file, opening->channel, &cage_config(reader->cage)->detector);
    opening->precomputed = read_ahead_spectrogram(ahead);
    if (!cage_begin_recording(reader->cage, opening, error)) {
        read_ahead_finish(ahead);
        return false;
    }
    /* A store that has given up on the disk makes the run fail. */
    const struct store *store = cage_call_path(reader->cage)->engine->store;
    const float *samples;
    for (uint64_t first, count;
         store_has_room(store) && (count = read_ahead_next(ahead, &samples, &first));) {
        cage_push(reader->cage, samples, count, first,
                  opening->time_s + (double)first / file->rate_hz, 0);
        progress_advance(reader->progress, (uint64_t)((double)count * bytes_per_frame));
    }
    read_ahead_finish(ahead);
    enum health health = cage_status(reader->cage).health;
    if (file->n_read && health != HEALTH_OK && health != HEALTH_OVERRUN)
        log_warning("%s, channel %d: %s: %s", opening->source, opening->channel,
                    health_words[health].name, health_words[health].advice);
    cage_end_recording(reader->cage);
    reader->audio_s += (double)file->n_read / file->rate_hz;
    reader->skipped_s += (double)file->n_skipped_frames / file->rate_hz;
    return true;
}

static bool check_rate(const struct file_reader *reader, const struct sound_file *file,
                       struct error *error)
{
    const struct cage_config *cage = cage_config(reader->cage);
    if (detector_fits_rate(&cage->detector, file->rate_hz, error))
        return true;
    struct error cause = *error;
    return error_set(error,
                     "preset %s: %.500s. Choose another --preset, or set detection.high_hz; or, "
                     "if the file is slowed down, give --time-expansion",
                     preset_names[cage->preset], cause.message);
}

static bool analyse_channels(struct file_reader *reader, const char *path, struct sound_file *file,
                             const struct annotations *table, struct error *error)
{
    if (reader->options.channel > file->channels)
        return error_set(error, "has no channel %d", reader->options.channel);
    int first = reader->options.channel ? reader->options.channel : 1;
    int last = reader->options.channel ? reader->options.channel : file->channels;
    double bytes_per_frame = (double)file_size(path) /
                             fmax((double)file->n_frames - (double)file->n_skipped_frames, 1) /
                             (last - first + 1);
    struct segment *segments =
        reader->options.uses_segments ? NEW_ARRAY(struct segment, table->n) : NULL;
    bool is_well = check_rate(reader, file, error);
    for (int channel = first; is_well && channel <= last; channel++) {
        struct sheet_row row = sheet_row_for(reader->sheet, reader->file, channel);
        struct start_time start = isnan(row.start_time_s)
                                      ? file->start
                                      : (struct start_time){row.start_time_s, START_FROM_SHEET};
        reader->n_guessed_starts +=
            channel == first && strcmp(start.from, START_FROM_MODIFIED) == 0;
        struct opening opening = {.source = path,
                                  .rate_hz = file->rate_hz,
                                  .channel = channel,
                                  .first_frame = 0,
                                  .time_s = start.time_s,
                                  .start_from = start.from,
                                  .length_s = (double)file->n_frames / file->rate_hz,
                                  .segments = segments,
                                  .n_segments = choose_segments(table, channel, channel == first,
                                                                file->rate_hz, segments),
                                  .metadata = row.metadata};
        is_well = analyse_channel(reader, file, &opening, bytes_per_frame, error);
    }
    free(segments);
    return is_well && (!store_has_room(cage_call_path(reader->cage)->engine->store) ||
                       sound_file_check_end(file, error));
}

bool file_reader_read(struct file_reader *reader, const char *path, struct error *error)
{
    struct sound_file *file = sound_file_open(path, reader->options.time_expansion, error);
    if (file && file->was_unclosed)
        log_warning("%s: its recorder never wrote the length; reading all %.1f s", path,
                    (double)file->n_frames / file->rate_hz);
    const struct annotation_table *table =
        reader->tables ? &reader->tables->items[reader->file] : &(struct annotation_table){0};
    bool is_well = file && (!reader->tables || check_table(path, table, file, error)) &&
                   (analyse_channels(reader, path, file, &table->rows, error) ||
                    error_prefix(error, "%s", path));
    sound_file_close(file);
    return is_well;
}
