#include "daemon/analysis/file_reader.h"

#include "core/detect/given_segments.h"
#include "daemon/analysis/file_channels.h"
#include "daemon/audio/read_ahead.h"
#include "daemon/audio/standard_input.h"
#include "daemon/system/files.h"
#include "proto/fields.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PIECE_BYTES = 32 << 10,     /* So many findings are worth waking another thread for. */
    PIECE_FILE_BYTES = 4 << 20, /* After so much silence, the progress is worth showing. */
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
    struct timeline timeline = sound_file_timeline(file);
    double length_s = timeline.length_s;
    double total_s = 0;
    for (const struct annotation *item = table->items; item < table->items + table->n; item++) {
        total_s += item->offset_s - item->onset_s;
        if (item->offset_s - item->onset_s > max_segment_s)
            return error_set(error, "the call at %g s lasts over %g s; are the times in seconds?",
                             item->onset_s, max_segment_s);
        if (item->offset_s > length_s + overhang_s)
            return error_set(error, "the call at %g s ends beyond the recording's %g s",
                             item->onset_s, length_s);
        if (timeline_is_skipped(&timeline, item->onset_s))
            return error_set(error,
                             "the call at %g s lies where the recorder skipped silence; "
                             "are the times of this recording?",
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

static bool prepare_table(const struct file_reader *reader, const struct sound_file *file,
                          struct error *error)
{
    struct annotation_table *table = reader->table;
    if (!table->path) {
        char *example = path_beside(reader->path, annotation_endings[0]);
        error_write(error, "%s: --segments needs a table beside it, such as %s", reader->path,
                    example);
        free(example);
        return false;
    }
    struct unsearched_file unsearched = {.path = reader->path,
                                         .timeline = sound_file_timeline(file),
                                         .detector = &reader->cage->detector,
                                         .first_channel =
                                             reader->options.channel ? reader->options.channel : 1};
    return table_times_make_true_by_search(table, &unsearched, reader->options.table_times,
                                           error) &&
           annotation_table_check(table, unsearched.timeline.length_s, error) &&
           (check_segments(&table->rows, file, error) || annotation_table_blame(table, error));
}

struct reading {
    struct file_reader *reader;
    struct jobs *jobs;
    size_t item;
    bool is_wanted;
    struct sound_file *file;
    struct file_channels channels;
    struct file_findings piece;
};

static void hand_over(struct reading *reading)
{
    struct file_findings *piece = memory_copy(&reading->piece, 1, sizeof *piece);
    reading->piece = (struct file_findings){0};
    reading->is_wanted = jobs_give(reading->jobs, reading->item, piece, piece->bytes);
}

/* Takes over the text. */
static void warn(struct file_reader *reader, char *text)
{
    RESERVE(reader->warnings, reader->warnings_capacity, reader->n_warnings + 1);
    reader->warnings[reader->n_warnings++] = text;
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

/* A row without a channel belongs to the first that is analysed. An animal's calls are all
 * described on one channel: that of its first row. */
static void choose_segments(const struct annotations *table, bool is_first,
                            struct file_recording *recording, struct listened_cage *cage)
{
    struct squeak_segment *segments = NEW_ARRAY(struct squeak_segment, table->n);
    recording->names = NEW_ARRAY(const char *, table->n);
    int described = 0;
    for (const struct annotation *item = table->items; item < table->items + table->n; item++)
        if (item->channel ? channel_set_has(cage->channels, item->channel) : is_first) {
            described = described ? described : item->channel;
            recording->names[cage->n_segments] = annotation_name(item);
            segments[cage->n_segments++] = segment_of(
                (struct interval){item->onset_s, item->offset_s}, recording->row.rate_hz, 0);
        }
    recording->row.channels = cage->channels =
        channel_set_of(described ? described : channel_set_next(cage->channels, 0));
    cage->segments = segments;
}

/* The file's channels began together, so they share the first start that a sheet gives. */
static struct start_time start_of(const struct reading *reading)
{
    for (size_t i = 0; i < reading->channels.n_animals; i++)
        if (!isnan(reading->channels.animals[i].row.start_time_s))
            return (struct start_time){.time_s = reading->channels.animals[i].row.start_time_s,
                                       .from = START_FROM_SHEET};
    return reading->file->start;
}

/* Describes a recording to the reader, and a cage to the listener, for each animal. */
static void plan_recordings(struct reading *reading, struct start_time start, uint64_t fingerprint,
                            struct listener_config *listener)
{
    struct file_reader *reader = reading->reader;
    reader->n_recordings = listener->n_cages = reading->channels.n_animals;
    reader->recordings = NEW_ARRAY(struct file_recording, reader->n_recordings);
    for (size_t i = 0; i < reader->n_recordings; i++) {
        const struct file_animal *animal = &reading->channels.animals[i];
        reader->has_keys |= animal->row.metadata != NULL;
        struct recording *row = &reader->recordings[i].row;
        *row = sound_file_describe(reading->file, reader->path);
        row->channels = animal->channels;
        row->start_time_s = start.time_s;
        row->start_from = start.from;
        row->fingerprint = fingerprint;
        row->metadata = animal->row.metadata;
        listener->cages[i].channels = animal->channels;
        if (reader->table)
            choose_segments(&reader->table->rows, i == 0, &reader->recordings[i],
                            &listener->cages[i]);
    }
}

static void warn_of_channel(struct file_reader *reader, int channel, struct health_words words)
{
    warn(reader,
         memory_format("%s, channel %d: %s: %s", reader->path, channel, words.name, words.advice));
}

static void warn_of_faults(struct file_reader *reader, const struct squeak_listener *listener)
{
    if (listener_cage_state(listener, 0).has_lost_pulses)
        warn(reader, memory_format("%s: " LOST_PULSES_WARNING, reader->path));
    for (size_t i = 0; i < reader->n_recordings; i++) {
        struct cage_state state = listener_cage_state(listener, i);
        /* The summary tells of time that was masked or skipped. */
        if (state.health != HEALTH_OK && state.health != HEALTH_OVERRUN &&
            state.health != HEALTH_MASKED)
            warn_of_channel(reader, state.unwell_channel, health_words[state.health]);
    }
}

static void search(struct reading *reading, struct read_ahead *ahead, struct cage_input *input,
                   double start_time_s)
{
    const struct sound_file *file = reading->file;
    struct file_findings *piece = &reading->piece;
    double bytes_per_frame = (double)file_size(standard_input_resolve(reading->reader->path)) /
                             fmax((double)file->n_frames - (double)file->n_skipped_frames, 1);
    struct frames frames = {.n_channels = file->channels};
    while (reading->is_wanted &&
           (frames.n = read_ahead_next(ahead, &frames.samples, &frames.first))) {
        frames.time_s = start_time_s + (double)frames.first / file->rate_hz;
        cage_input_push(input, &frames, 0);
        piece->reached = cage_input_reached(input);
        piece->n_bytes_read += (uint64_t)((double)frames.n * bytes_per_frame);
        if (piece->bytes >= PIECE_BYTES || piece->n_bytes_read >= PIECE_FILE_BYTES)
            hand_over(reading);
    }
    cage_input_finish(input);
    piece->reached = cage_input_reached(input);
    hand_over(reading);
}

static bool analyse_channels(struct reading *reading, struct error *error)
{
    struct file_reader *reader = reading->reader;
    struct sound_file *file = reading->file;
    struct file_channels *channels = &reading->channels;
    uint64_t fingerprint = sound_file_fingerprint(file, reader->path);
    if (!file_channels_choose(reader, file, channels, error))
        return false;
    for (int channel = 0; (channel = channel_set_next(channels->with_pulses, channel));)
        warn_of_channel(reader, channel,
                        (struct health_words){"it carries pulses, and is left out",
                                              "--sync-channel stores them"});
    if (channels->is_stereo)
        warn(reader,
             memory_format("%s: its two channels hear the same calls, and count as one animal; "
                           "a sheet can name an animal for each",
                           reader->path));
    struct start_time start = start_of(reading);
    reader->has_guessed_start = strcmp(start.from, START_FROM_MODIFIED) == 0;
    reader->has_lost_zone = start.has_lost_zone;

    const struct detector_config *detector = &reader->cage->detector;
    struct listener_config listener = {detector,
                                       file->rate_hz,
                                       file->channels,
                                       .sync = reader->options.sync,
                                       .has_headroom = file->has_headroom,
                                       .follows_calls = reader->follows_calls,
                                       .compares_cages = reader->compares_channels};
    plan_recordings(reading, start, fingerprint, &listener);
    struct read_ahead *ahead =
        read_ahead_start(file, channels->listened, reader->has_spare_core, detector);
    listener.precomputed = read_ahead_spectrograms(ahead);
    struct clip_options clips = {reader->audio, file_findings_clip_sink(&reading->piece),
                                 reader->cage->name};
    struct cage_input *input =
        cage_input_open(&listener, 0, start.time_s, clips, file_findings_sink(&reading->piece));
    search(reading, ahead, input, start.time_s);
    warn_of_faults(reader, cage_input_listener(input));
    cage_input_close(input);
    reader->hash = read_ahead_finish(ahead);
    for (size_t i = 0; i < listener.n_cages; i++)
        free((void *)listener.cages[i].segments);
    reader->audio_s = (double)(file->n_read * channels->n_animals) / file->rate_hz;
    reader->skipped_s = (double)(file->n_skipped_frames * channels->n_animals) / file->rate_hz;
    return sound_file_check_end(file, error);
}

void file_reader_read(struct file_reader *reader, struct jobs *jobs, size_t item)
{
    struct error error;
    struct sound_file *file = sound_file_open(reader->path, reader->options.time_expansion, &error);
    struct reading reading = {reader, jobs, item, .is_wanted = true, .file = file};
    if (file && file->was_unclosed)
        warn(reader, memory_format("%s: its recorder never wrote the length; reading all %.1f s",
                                   reader->path, (double)file->n_frames / file->rate_hz));
    bool is_well =
        file &&
        (check_rate(reader->cage, file, &error) || error_prefix(&error, "%s", reader->path)) &&
        (!reader->table || prepare_table(reader, file, &error)) &&
        (analyse_channels(&reading, &error) || error_prefix(&error, "%s", reader->path));
    reader->fault = is_well ? NULL : memory_text(error.message);
    sound_file_close(file);
}

void file_reader_free(struct file_reader *reader)
{
    for (size_t i = 0; i < reader->n_recordings; i++) {
        free((void *)reader->recordings[i].row.path);
        free((void *)reader->recordings[i].row.skips);
        free((void *)reader->recordings[i].names);
    }
    for (size_t i = 0; i < reader->n_warnings; i++)
        free(reader->warnings[i]);
    free(reader->recordings);
    free((void *)reader->warnings);
    free(reader->fault);
}
