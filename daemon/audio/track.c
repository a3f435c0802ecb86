#include "daemon/audio/track.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "daemon/audio/continuous_audio.h"

#include <stdlib.h>

enum {
    READ_FRAMES = 8192,
};

struct part {
    uint64_t first_frame;
    char *path; /* NULL for a file that is open throughout */
};

struct track {
    struct part *parts; /* in order */
    size_t n_parts, capacity;
    size_t open_part;
    struct sound_file *file; /* may be NULL */
    int channel;
    float *frames;
};

static void add_part(struct track *track, struct part part)
{
    RESERVE(track->parts, track->capacity, track->n_parts + 1);
    track->parts[track->n_parts++] = part;
}

struct track *track_of_file(struct sound_file *file, int channel)
{
    struct track *track = NEW(struct track);
    *track = (struct track){.file = file,
                            .channel = channel,
                            .frames = NEW_ARRAY(float, (size_t)file->channels *READ_FRAMES)};
    add_part(track, (struct part){0});
    return track;
}

struct listing {
    struct track *track;
    const char *store_folder, *cage;
    uint64_t recording;
};

static void add_continuous_file(void *user, const struct continuous_file *file)
{
    const struct listing *listing = user;
    if (file->recording == listing->recording)
        add_part(listing->track,
                 (struct part){file->first_frame,
                               continuous_audio_path(listing->store_folder, listing->cage, file)});
}

static int by_first_frame(const void *a, const void *b)
{
    uint64_t left = ((const struct part *)a)->first_frame;
    uint64_t right = ((const struct part *)b)->first_frame;
    return (left > right) - (left < right);
}

struct track *track_of_continuous(const char *store_folder, const char *cage, uint64_t recording)
{
    struct track *track = NEW(struct track);
    *track = (struct track){
        .open_part = SIZE_MAX, .channel = 1, .frames = NEW_ARRAY(float, READ_FRAMES)};
    continuous_audio_list(
        store_folder, cage, add_continuous_file,
        &(struct listing){
            .track = track, .store_folder = store_folder, .cage = cage, .recording = recording});
    if (!track->n_parts) {
        track_close(track);
        return NULL;
    }
    qsort(track->parts, track->n_parts, sizeof *track->parts, by_first_frame);
    return track;
}

void track_close(struct track *track)
{
    if (!track)
        return;
    for (size_t i = 0; i < track->n_parts; i++)
        free(track->parts[i].path);
    free(track->parts);
    sound_file_close(track->file);
    free(track->frames);
    free(track);
}

static void close_part(struct track *track)
{
    sound_file_close(track->file);
    track->file = NULL;
    track->open_part = SIZE_MAX;
}

/* `*frame` counts from the start of the part. */
static size_t read_part(struct track *track, size_t part, uint64_t *frame, size_t max_frames)
{
    if (track->open_part != part) {
        close_part(track);
        track->file = sound_file_open(track->parts[part].path, 0, &(struct error){0});
        track->open_part = part;
    }
    struct sound_file *file = track->file;
    if (!file || (track->parts[part].path && file->channels != 1) ||
        (file->n_frames && *frame >= file->n_frames))
        return 0;
    if (file->end_frame != *frame && !sound_file_seek(file, *frame)) {
        /* A FLAC file that is still being written has no length, and is of no use after this. */
        if (track->parts[part].path)
            close_part(track);
        else
            sound_file_rewind(file);
        return 0;
    }
    size_t count = sound_file_read(file, track->frames, size_min(max_frames, READ_FRAMES));
    *frame = file->end_frame - count;
    return count;
}

size_t track_read(struct track *track, uint64_t *frame, uint64_t end_frame, float *samples,
                  size_t max_frames)
{
    size_t part = 0;
    while (part + 1 < track->n_parts && track->parts[part + 1].first_frame <= *frame)
        part++;
    for (; part < track->n_parts && size_max(*frame, track->parts[part].first_frame) < end_frame;
         part++) {
        uint64_t first_frame = track->parts[part].first_frame;
        uint64_t own_frame = size_less(*frame, first_frame);
        size_t count = read_part(track, part, &own_frame,
                                 size_min(max_frames, end_frame - first_frame - own_frame));
        if (!count)
            continue;
        *frame = first_frame + own_frame;
        count = size_min(count, size_less(end_frame, *frame));
        channel_copy_samples(track->frames, count, track->file->channels, track->channel, samples);
        return count;
    }
    return 0;
}

size_t track_read_padded(struct track *track, int64_t first_frame, float *samples, size_t n_frames)
{
    memset(samples, 0, n_frames * sizeof *samples);
    int64_t end_frame = first_frame + (int64_t)n_frames;
    float block[READ_FRAMES];
    size_t n_read = 0;
    uint64_t frame = first_frame > 0 ? (uint64_t)first_frame : 0;
    for (size_t count; end_frame > 0 &&
                       (count = track_read(track, &frame, (uint64_t)end_frame, block, READ_FRAMES));
         frame += count) {
        memcpy(samples + ((int64_t)frame - first_frame), block, count * sizeof *block);
        n_read += count;
    }
    return n_read;
}
