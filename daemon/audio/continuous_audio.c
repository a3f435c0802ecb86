#include "daemon/audio/continuous_audio.h"

#include "core/memory.h"
#include "core/spectrum/speech.h"
#include "daemon/audio/sound_file.h"
#include "daemon/system/files.h"
#include "proto/timestamp.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    FILE_SECONDS = 600,
};
static const double usual_frame_mb = 1e-6; /* FLAC about halves the two bytes of a sample */

/* A file's name is TIME_recording-N_frame-N.flac. */
#define RECORDING_MARK "_recording-"
#define FRAME_MARK "_frame-"
#define ENDING ".flac"

struct flac_file {
    char cage[CAGE_BYTES];
    SNDFILE *handle; /* NULL while none is open */
    uint64_t recording, first_frame, next_frame;
    struct speech_filter filter;
};

static void close_file(struct flac_file *file)
{
    if (file->handle)
        sf_close(file->handle);
    file->handle = NULL;
}

static struct flac_file *file_of(struct continuous_audio *audio, const char *cage)
{
    for (size_t i = 0; i < audio->n_files; i++)
        if (strcmp(audio->files[i].cage, cage) == 0)
            return &audio->files[i];
    RESERVE(audio->files, audio->capacity, audio->n_files + 1);
    struct flac_file *file = &audio->files[audio->n_files++];
    *file = (struct flac_file){0};
    memcpy(file->cage, cage, sizeof file->cage);
    return file;
}

static void open_file(struct flac_file *file, const char *store_folder,
                      const struct audio_chunk *chunk, struct error *error)
{
    struct timestamp stamp = timestamp_format(chunk->time_s);
    for (char *colon; (colon = strchr(stamp.text, ':'));)
        *colon = '-';
    char *path =
        memory_format("%s/audio/%s/%s" RECORDING_MARK "%" PRIu64 FRAME_MARK "%" PRIu64 ENDING,
                      store_folder, chunk->cage, stamp.text, chunk->recording, chunk->first_frame);
    file->handle = sound_file_create(path, SF_FORMAT_FLAC, chunk->rate_hz, 1, error);
    file->first_frame = chunk->first_frame;
    free(path);
}

bool continuous_audio_write(struct continuous_audio *audio, const char *store_folder,
                            struct audio_chunk *chunk, struct error *error)
{
    struct flac_file *file = file_of(audio, chunk->cage);
    bool follows = file->recording == chunk->recording && file->next_frame == chunk->first_frame;
    if (!follows)
        file->filter = speech_filter_start(chunk->rate_hz);
    if (!follows ||
        chunk->first_frame - file->first_frame >= (uint64_t)FILE_SECONDS * chunk->rate_hz)
        close_file(file);
    if (!file->handle && chunk->n_frames)
        open_file(file, store_folder, chunk, error);
    file->recording = chunk->recording;
    file->next_frame = chunk->first_frame + chunk->n_frames;

    if (chunk->without_speech)
        speech_filter_apply(&file->filter, chunk->samples, chunk->n_frames);
    bool is_written =
        !chunk->n_frames ||
        (file->handle && sound_file_write(file->handle, chunk->samples, chunk->n_frames, error));
    if (!is_written || chunk->is_last)
        close_file(file);
    return is_written;
}

void continuous_audio_close(struct continuous_audio *audio)
{
    for (size_t i = 0; i < audio->n_files; i++)
        close_file(&audio->files[i]);
    free(audio->files);
}

/* Cuts the ending off the name. */
static bool read_name(char *name, struct continuous_file *file)
{
    char *rest = strstr(name, RECORDING_MARK);
    if (!rest)
        return false;
    file->recording = strtoull(rest + strlen(RECORDING_MARK), &rest, 10);
    if (strncmp(rest, FRAME_MARK, strlen(FRAME_MARK)) != 0)
        return false;
    file->first_frame = strtoull(rest + strlen(FRAME_MARK), &rest, 10);
    if (strcmp(rest, ENDING) != 0)
        return false;
    *rest = '\0';
    file->name = name;
    return true;
}

void continuous_audio_list(const char *store_folder, const char *cage,
                           void (*visit)(void *user, const struct continuous_file *file),
                           void *user)
{
    char *folder = memory_format("%s/audio/%s", store_folder, cage);
    DIR *listing = opendir(folder);
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        char *name = memory_text(entry->d_name);
        struct continuous_file file;
        if (read_name(name, &file))
            visit(user, &file);
        free(name);
    }
    if (listing)
        closedir(listing);
    free(folder);
}

char *continuous_audio_path(const char *store_folder, const char *cage,
                            const struct continuous_file *file)
{
    return memory_format("%s/audio/%s/%s" ENDING, store_folder, cage, file->name);
}

/* Names begin with the time, and so sort by it. */
struct latest_names {
    char newest[NAME_MAX + 1], previous[NAME_MAX + 1];
};

static void note_name(void *user, const struct continuous_file *file)
{
    struct latest_names *names = user;
    if (strcmp(file->name, names->newest) > 0) {
        memcpy(names->previous, names->newest, sizeof names->previous);
        snprintf(names->newest, sizeof names->newest, "%s", file->name);
    } else if (strcmp(file->name, names->previous) > 0) {
        snprintf(names->previous, sizeof names->previous, "%s", file->name);
    }
}

/* The newest file may still be written to, so the one before it is measured. */
double continuous_audio_frame_mb(const char *store_folder, const char *cage)
{
    struct latest_names names = {0};
    continuous_audio_list(store_folder, cage, note_name, &names);
    char *path = continuous_audio_path(store_folder, cage,
                                       &(struct continuous_file){.name = names.previous});
    struct sound_file *file = sound_file_open(path, 1, &(struct error){""});
    double frame_mb = file && file->n_frames >= file->rate_hz
                          ? (double)file_size(path) / 1e6 / (double)file->n_frames
                          : usual_frame_mb;
    sound_file_close(file);
    free(path);
    return frame_mb;
}
