#include "daemon/analysis/file_channels.h"

#include "core/sync/pulses.h"
#include "daemon/analysis/known_files.h"
#include "daemon/analysis/stereo.h"
#include "daemon/audio/samples.h"
#include "proto/timestamp.h"

#include <stdlib.h>
#include <string.h>

enum {
    SCREENED_S = 60,
    BLOCK_FRAMES = 4096,
};

/* Of these channels, those that have pulses and nothing else near the start of the file. */
static channel_set find_pulse_channels(struct sound_file *file, channel_set channels)
{
    struct pulse_finder *finders[1 + MAX_CHANNELS] = {0};
    for (int channel = 0; (channel = channel_set_next(channels, channel));)
        finders[channel] = pulse_finder_create(file->rate_hz, NULL, NULL);
    float *frames = NEW_ARRAY(float, (size_t)file->channels *BLOCK_FRAMES);
    float samples[BLOCK_FRAMES];
    channel_set open = channels;
    for (size_t count; open && file->n_read < (uint64_t)SCREENED_S * file->rate_hz &&
                       (count = sound_file_read(file, frames, BLOCK_FRAMES));)
        for (int channel = 0; (channel = channel_set_next(open, channel));) {
            channel_copy_samples(frames, count, file->channels, channel, samples);
            pulse_finder_screen(finders[channel], samples, count, file->end_frame - count);
            if (pulse_finder_verdict(finders[channel]) == PULSES_ABSENT)
                open &= ~channel_set_of(channel);
        }
    channel_set found = 0;
    for (int channel = 0; (channel = channel_set_next(channels, channel));) {
        found |=
            pulse_finder_verdict(finders[channel]) == PULSES_PLAIN ? channel_set_of(channel) : 0;
        pulse_finder_destroy(finders[channel]);
    }
    free(frames);
    return found;
}

static struct sheet_row row_for(const struct file_reader *reader, int channel)
{
    const struct stored_recording *earlier =
        reader->sheet ? NULL : known_file_recording(reader->known, channel);
    if (!earlier || strcmp(earlier->metadata, "{}") == 0)
        return sheet_row_for(reader->sheet, reader->file, channel);
    cJSON *keys = cJSON_Parse(earlier->metadata);
    struct sheet_row row = {earlier->metadata,
                            json_text(keys, "start") &&
                                    timestamp_parse_typed(json_text(keys, "start"), &(double){0})
                                ? earlier->start_time_s
                                : NAN};
    cJSON_Delete(keys);
    return row;
}

static bool is_same_animal(struct sheet_row a, struct sheet_row b)
{
    char *first = sheet_animal_of(a.metadata);
    char *second = sheet_animal_of(b.metadata);
    bool is_same = first[0] && strcmp(first, second) == 0;
    free(first);
    free(second);
    return is_same;
}

static bool choose_listened(const struct reading_options *options, struct sound_file *file,
                            struct file_channels *chosen, struct error *error)
{
    int highest = channel_set_highest(options->channels | channel_set_of(options->sync.channel));
    if (highest > file->channels)
        return error_set(error, "has no channel %d", highest);

    if (options->sync.in_lowest_bit && !file->has_16_bits)
        return error_set(error, "--sync-bit needs 16-bit samples, as they were recorded");
    channel_set all =
        options->channels ? options->channels : UINT64_MAX >> (MAX_CHANNELS - file->channels);
    if (!options->sync.in_lowest_bit)
        all &= ~channel_set_of(options->sync.channel);
    if (channel_set_count(all) > 1 && sound_file_rewind(file)) {
        chosen->with_pulses = find_pulse_channels(file, all);
        if (!sound_file_rewind(file))
            return error_set(error, "cannot be read a second time");
    }
    chosen->listened = all & ~chosen->with_pulses;
    return chosen->listened ||
           error_set(error, "has no channel to listen to, besides that of the pulses");
}

/* Two channels are taken for one animal if nothing says otherwise, and they hear the same calls. An
 * earlier result keeps its recordings, since the user's corrections belong to those. */
static bool join_stereo(const struct file_reader *reader, struct sound_file *file,
                        struct file_channels *chosen, struct error *error)
{
    const char *first = chosen->animals[0].row.metadata, *second = chosen->animals[1].row.metadata;
    bool is_open = chosen->n_animals == 2 && file->channels == 2 && !reader->table &&
                   reader->compares_channels &&
                   (first && second ? strcmp(first, second) == 0 : first == second);
    if (is_open && reader->known->n_recordings)
        chosen->is_stereo = channel_set_count(reader->known->recordings[0]->channels) == 2;
    else if (is_open && sound_file_rewind(file)) {
        chosen->is_stereo = stereo_hears_one_animal(file, &reader->cage->detector);
        if (!sound_file_rewind(file))
            return error_set(error, "cannot be read a second time");
    }
    if (chosen->is_stereo) {
        chosen->animals[0].channels = chosen->listened;
        chosen->n_animals = 1;
    }
    return true;
}

bool file_channels_choose(const struct file_reader *reader, struct sound_file *file,
                          struct file_channels *chosen, struct error *error)
{
    *chosen = (struct file_channels){0};
    if (!choose_listened(&reader->options, file, chosen, error))
        return false;
    for (int channel = 0; (channel = channel_set_next(chosen->listened, channel));) {
        struct sheet_row row = row_for(reader, channel);
        size_t index = 0;
        while (index < chosen->n_animals && !is_same_animal(chosen->animals[index].row, row))
            index++;
        if (index == chosen->n_animals)
            chosen->animals[chosen->n_animals++].row = row;
        chosen->animals[index].channels |= channel_set_of(channel);
    }
    return join_stereo(reader, file, chosen, error);
}
