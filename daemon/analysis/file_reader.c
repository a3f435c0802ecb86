#include "daemon/analysis/file_reader.h"

#include "daemon/analysis/known_files.h"
#include "daemon/audio/read_ahead.h"
#include "daemon/system/files.h"
#include "proto/fields.h"
#include "proto/timestamp.h"

#include <stdlib.h>
#include <string.h>

enum {
    PIECE_BYTES = 32 << 10, /* worth waking another thread for */
};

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
            return error_set(error,
                             "the call at %g s lies where the recorder skipped silence; "
                             "times must count that silence too",
                             item->onset_s);
        if (annotation_name(item)[0] && !is_type_name(item->label))
            return error_set(
                error,
                "the name of the call at %g s must have at most %d bytes, in UTF-8 and on one line",
                item->onset_s, TYPE_NAME_BYTES - 1);
        if (item->channel > file->channels)
            return error_set(error, "the recording has no channel %d", item->channel);
    }
    double room_s = fmax(1, length_s) * file->channels;
    return ((double)table->n <= MAX_SEGMENTS_PER_S * room_s &&
            total_s <= MAX_SEGMENT_OVERLAP * room_s) ||
           error_set(error,
                     "it has %zu calls, of %.0f s in all, for %g s of audio; "
                     "the limits are %d calls a second, and %d times the audio's length",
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

struct reading {
    struct file_reader *reader;
    struct jobs *jobs;
    size_t item;
    bool is_wanted;
    struct sound_file *file;
    struct heard_events events;
};

static void hand_over(struct reading *reading)
{
    size_t bytes = reading->events.bytes;
    reading->is_wanted =
        jobs_give(reading->jobs, reading->item, heard_events_take(&reading->events), bytes);
}

/* A row without a channel belongs to the first that is analysed. */
static void choose_segments(const struct annotations *table, bool is_first, struct opening *opening)
{
    struct segment *segments = NEW_ARRAY(struct segment, table->n);
    const char **names = NEW_ARRAY(const char *, table->n);
    for (const struct annotation *item = table->items; item < table->items + table->n; item++)
        if (item->channel ? item->channel == opening->channel : is_first) {
            names[opening->n_segments] = annotation_name(item);
            segments[opening->n_segments++] =
                segment_of((struct interval){item->onset_s, item->offset_s}, opening->rate_hz, 0);
        }
    opening->segments = segments;
    opening->names = names;
}

static void analyse_channel(struct reading *reading, struct opening opening, double bytes_per_frame)
{
    struct file_reader *reader = reading->reader;
    struct sound_file *file = reading->file;
    struct heard_events *events = &reading->events;
    heard_events_add_opening(events, &opening);
    struct read_ahead *ahead = read_ahead_start(file, opening.channel, &reader->cage->detector);
    opening.precomputed = read_ahead_spectrogram(ahead);
    struct channel *channel = channel_open(reader->cage, &opening,
                                           (struct clip_options){.config = reader->audio,
                                                                 .sink = heard_events_sink(events),
                                                                 .cage = reader->cage->name},
                                           heard_events_listener(events));
    const float *samples;
    for (uint64_t first, count;
         reading->is_wanted && (count = read_ahead_next(ahead, &samples, &first));) {
        channel_push(channel, samples, count, first,
                     opening.time_s + (double)first / file->rate_hz);
        heard_events_add_progress(events, (uint64_t)((double)count * bytes_per_frame));
        if (events->bytes >= PIECE_BYTES)
            hand_over(reading);
    }
    read_ahead_finish(ahead);
    /* The summary tells of time that was masked. */
    enum health health = channel_health(channel);
    if (health != HEALTH_OK && health != HEALTH_OVERRUN && health != HEALTH_MASKED)
        heard_events_add_warning(events, memory_format("%s, channel %d: %s: %s", opening.source,
                                                       opening.channel, health_words[health].name,
                                                       health_words[health].advice));
    heard_events_add_end(events, channel_close(channel));
    reader->audio_s += (double)file->n_read / file->rate_hz;
    reader->skipped_s += (double)file->n_skipped_frames / file->rate_hz;
}

static bool check_rate(const struct cage_config *cage, const struct sound_file *file,
                       struct error *error)
{
    if (detector_fits_rate(&cage->detector, file->rate_hz, error))
        return true;
    struct error cause = *error;
    return error_set(error,
                     "preset %s: %.500s. Choose another --preset, or set detection.high_hz; or, "
                     "if the file is slowed down, give --time-expansion",
                     preset_names[cage->preset], cause.message);
}

static struct sheet_row row_for(const struct file_reader *reader,
                                const struct stored_recording *recording)
{
    const struct stored_recording *earlier =
        reader->sheet ? NULL : recording_counterpart(reader->earlier, recording);
    if (!earlier || strcmp(earlier->metadata, "{}") == 0)
        return sheet_row_for(reader->sheet, reader->file, recording->channel);
    cJSON *keys = cJSON_Parse(earlier->metadata);
    struct sheet_row row = {earlier->metadata,
                            json_text(keys, "start") &&
                                    timestamp_parse_typed(json_text(keys, "start"), &(double){0})
                                ? earlier->start_time_s
                                : NAN};
    cJSON_Delete(keys);
    return row;
}

static bool analyse_channels(struct reading *reading, struct error *error)
{
    struct file_reader *reader = reading->reader;
    struct sound_file *file = reading->file;
    if (reader->options.channel > file->channels)
        return error_set(error, "has no channel %d", reader->options.channel);
    if (!check_rate(reader->cage, file, error))
        return false;
    int first = reader->options.channel ? reader->options.channel : 1;
    int last = reader->options.channel ? reader->options.channel : file->channels;
    double bytes_per_frame = (double)file_size(reader->path) /
                             fmax((double)file->n_frames - (double)file->n_skipped_frames, 1) /
                             (last - first + 1);
    uint64_t fingerprint = sound_file_fingerprint(file, reader->path);
    for (int channel = first; reading->is_wanted && channel <= last; channel++) {
        if (file->n_read && !sound_file_rewind(file))
            return error_set(error, "cannot be read a second time, for its next channel");
        struct sheet_row row =
            row_for(reader, &(struct stored_recording){.source = (char *)reader->path,
                                                       .fingerprint = fingerprint,
                                                       .channel = channel,
                                                       .rate_hz = file->rate_hz});
        reader->has_keys |= row.metadata != NULL;
        struct start_time start = isnan(row.start_time_s)
                                      ? file->start
                                      : (struct start_time){row.start_time_s, START_FROM_SHEET};
        reader->has_guessed_start |= strcmp(start.from, START_FROM_MODIFIED) == 0;
        struct opening opening = {.source = reader->path,
                                  .rate_hz = file->rate_hz,
                                  .channel = channel,
                                  .time_s = start.time_s,
                                  .start_from = start.from,
                                  .length_s = (double)file->n_frames / file->rate_hz,
                                  .path = path_absolute(reader->path),
                                  .fingerprint = fingerprint,
                                  .has_headroom = file->has_headroom,
                                  .metadata = row.metadata};
        if (reader->table)
            choose_segments(&reader->table->rows, channel == first, &opening);
        analyse_channel(reading, opening, bytes_per_frame);
    }
    return sound_file_check_end(file, error);
}

void file_reader_read(struct file_reader *reader, struct jobs *jobs, size_t item)
{
    struct error error;
    struct sound_file *file = sound_file_open(reader->path, reader->options.time_expansion, &error);
    struct reading reading = {
        .reader = reader, .jobs = jobs, .item = item, .is_wanted = true, .file = file};
    if (file && file->was_unclosed)
        heard_events_add_warning(
            &reading.events,
            memory_format("%s: its recorder never wrote the length; reading all %.1f s",
                          reader->path, (double)file->n_frames / file->rate_hz));
    bool is_well = file &&
                   (!reader->table || check_table(reader->path, reader->table, file, &error)) &&
                   (analyse_channels(&reading, &error) || error_prefix(&error, "%s", reader->path));
    reader->fault = is_well ? NULL : memory_text(error.message);
    sound_file_close(file);
    hand_over(&reading);
}
