#include "daemon/analysis/file_reader.h"

#include "daemon/audio/read_ahead.h"
#include "daemon/system/log.h"

#include <stdlib.h>
#include <sys/stat.h>

static const double max_segment_s = 10;
static const double overhang_s = 0.05; /* that rounding in another tool's table may cause */

double file_bytes(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (double)status.st_size : 0;
}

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

static bool analyse_channel(struct batch *batch, struct sound_file *file, struct opening *opening,
                            double bytes_per_frame, struct error *error)
{
    if (file->n_read && !sound_file_rewind(file))
        return error_set(error, "cannot be read a second time, for its next channel");
    struct read_ahead *reader =
        read_ahead_start(file, opening->channel, &cage_config(batch->cage)->detector);
    opening->forerunner = read_ahead_spectrogram(reader);
    if (!cage_begin_recording(batch->cage, opening, error)) {
        read_ahead_finish(reader);
        return false;
    }
    const float *samples;
    for (uint64_t first = 0, count; (count = read_ahead_next(reader, &samples)); first += count) {
        cage_push(batch->cage, samples, count, first,
                  opening->time_s + (double)first / file->rate_hz, 0);
        progress_add(&batch->progress, (double)count * bytes_per_frame);
    }
    read_ahead_finish(reader);
    enum health health = cage_status(batch->cage).health;
    if (file->n_read && health != HEALTH_OK)
        log_warning("%s, channel %d: %s: %s", opening->source, opening->channel,
                    health_words[health].name, health_words[health].advice);
    cage_end_recording(batch->cage);
    batch->audio_s += (double)file->n_read / file->rate_hz;
    return true;
}

static bool check_rate(const struct batch *batch, const struct sound_file *file,
                       struct error *error)
{
    const struct cage_config *cage = cage_config(batch->cage);
    if (detector_fits_rate(&cage->detector, file->rate_hz, error))
        return true;
    struct error cause = *error;
    return error_set(error,
                     "preset %s: %.500s. Choose another --preset, or set detection.high_hz; or, "
                     "if the file is slowed down, give --time-expansion",
                     preset_names[cage->preset], cause.message);
}

static bool analyse_channels(struct batch *batch, const char *path, struct sound_file *file,
                             const struct annotations *table, struct error *error)
{
    if (batch->channel > file->channels)
        return error_set(error, "has no channel %d", batch->channel);
    int first = batch->channel ? batch->channel : 1;
    int last = batch->channel ? batch->channel : file->channels;
    double bytes_per_frame =
        file_bytes(path) / fmax((double)file->n_frames, 1) / (last - first + 1);
    struct segment *segments = batch->uses_segments ? NEW_ARRAY(struct segment, table->n) : NULL;
    bool is_well = check_rate(batch, file, error);
    for (int channel = first; is_well && channel <= last; channel++) {
        struct opening opening = {.source = path,
                                  .rate_hz = file->rate_hz,
                                  .channel = channel,
                                  .first_frame = 0,
                                  .time_s = file->start_time_s,
                                  .segments = segments,
                                  .n_segments = choose_segments(table, channel, channel == first,
                                                                file->rate_hz, segments),
                                  .metadata = sheet_metadata(batch->sheet, batch->file, channel)};
        is_well = analyse_channel(batch, file, &opening, bytes_per_frame, error);
    }
    free(segments);
    return is_well && sound_file_check_end(file, error);
}

bool batch_analyse(struct batch *batch, const char *path, struct error *error)
{
    struct sound_file *file = sound_file_open(path, batch->time_expansion, error);
    if (file && file->was_unclosed)
        log_warning("%s: its recorder never wrote the length; reading all %.1f s", path,
                    (double)file->n_frames / file->rate_hz);
    struct annotations table = {0};
    bool is_well =
        file && (!batch->uses_segments || read_segments(path, file, &table, error)) &&
        (analyse_channels(batch, path, file, &table, error) || error_prefix(error, "%s", path));
    annotations_free(&table);
    sound_file_close(file);
    return is_well;
}
