#include "daemon/analysis/file_reader.h"

#include "daemon/audio/read_ahead.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"

#include <stdlib.h>

static const double max_segment_s = 10;
static const double overhang_s = 0.05; /* that rounding in another tool's table may cause */

static bool check_segments(const struct annotations *table, const struct sound_file *file,
                           struct error *error)
{
    double length_s = (double)file->n_frames / file->rate_hz;
    for (const struct annotation *item = table->items; item < table->items + table->n; item++) {
        if (item->offset_s - item->onset_s > max_segment_s)
            return error_set(error, "the call at %g s lasts over %g s; are the times in seconds?",
                             item->onset_s, max_segment_s);
        if (item->onset_s >= length_s || item->offset_s > length_s + overhang_s)
            return error_set(error, "the call at %g s lies beyond the recording's %g s",
                             item->onset_s, length_s);
        if (item->channel > file->channels)
            return error_set(error, "the recording has no channel %d", item->channel);
    }
    return true;
}

static bool read_segments(const char *path, const struct sound_file *file,
                          struct annotations *table, struct error *error)
{
    char *table_path = annotations_beside(path);
    if (!table_path) {
        table_path = path_beside(path, annotation_endings[0]);
        error_write(error, "%s: --segments needs a table beside it, such as %s", path, table_path);
        free(table_path);
        return false;
    }
    bool valid = annotations_read(table_path, table, error) &&
                 (check_segments(table, file, error) || error_prefix(error, "%s", table_path));
    free(table_path);
    return valid;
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
    for (uint64_t first = 0, count;
         store_has_room(store) && (count = read_ahead_next(ahead, &samples)); first += count) {
        cage_push(reader->cage, samples, count, first,
                  opening->time_s + (double)first / file->rate_hz, 0);
        progress_advance(reader->progress, (uint64_t)((double)count * bytes_per_frame));
    }
    read_ahead_finish(ahead);
    enum health health = cage_status(reader->cage).health;
    if (file->n_read && health != HEALTH_OK)
        log_warning("%s, channel %d: %s: %s", opening->source, opening->channel,
                    health_words[health].name, health_words[health].advice);
    cage_end_recording(reader->cage);
    reader->audio_s += (double)file->n_read / file->rate_hz;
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
    double bytes_per_frame =
        (double)file_size(path) / fmax((double)file->n_frames, 1) / (last - first + 1);
    struct segment *segments =
        reader->options.uses_segments ? NEW_ARRAY(struct segment, table->n) : NULL;
    bool is_well = check_rate(reader, file, error);
    for (int channel = first; is_well && channel <= last; channel++) {
        struct opening opening = {.source = path,
                                  .rate_hz = file->rate_hz,
                                  .channel = channel,
                                  .first_frame = 0,
                                  .time_s = file->start_time_s,
                                  .segments = segments,
                                  .n_segments = choose_segments(table, channel, channel == first,
                                                                file->rate_hz, segments),
                                  .metadata = sheet_metadata(reader->sheet, reader->file, channel)};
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
    struct annotations table = {0};
    bool is_well =
        file && (!reader->options.uses_segments || read_segments(path, file, &table, error)) &&
        (analyse_channels(reader, path, file, &table, error) || error_prefix(error, "%s", path));
    annotations_free(&table);
    sound_file_close(file);
    return is_well;
}
