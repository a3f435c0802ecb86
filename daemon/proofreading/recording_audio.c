#include "daemon/proofreading/recording_audio.h"

#include "daemon/system/files.h"
#include "proto/provenance.h"

#include <string.h>

/* Where no fingerprint was kept, there is only the name and the length to go by. */
static bool is_its_file(const struct stored_recording *recording, const char *path,
                        const struct sound_file *file)
{
    if (recording->fingerprint)
        return sound_file_fingerprint(file, path) == recording->fingerprint;
    return strcmp(basename(path), basename(recording->source)) == 0 &&
           recording->best_channel <= file->channels &&
           fabs((double)file->n_frames / recording->rate_hz - recording->length_s) < 0.001;
}

struct sound_file *recording_open_file(const struct stored_recording *recording, const char *path)
{
    uint64_t n_frames = (uint64_t)llround(recording->length_s * recording->rate_hz);
    struct sound_file *file = sound_file_reopen(path, n_frames, &(struct error){0});
    if (file && is_its_file(recording, path, file))
        return file;
    sound_file_close(file);
    return NULL;
}

bool recording_audio_open(struct recording_audio *audio, const char *store_folder,
                          const struct stored_recording *recording, struct refusal *refusal)
{
    *audio = (struct recording_audio){.recording = recording};
    if (!provenance_read_cage(recording->settings, &audio->cage, &audio->audio, &refusal->error))
        return false;
    if (!recording->path) {
        audio->track = track_of_continuous(store_folder, recording->cage.name, recording->id);
        return audio->track ||
               refuse(refusal, "no_audio",
                      "no audio of this recording is kept here; that takes audio.continuous");
    }
    struct sound_file *file = recording_open_file(recording, recording->path);
    audio->track = file ? track_of_file(file, recording->best_channel) : NULL;
    return file || refuse(refusal, "moved", "%.600s %s", recording->path,
                          file_exists(recording->path)
                              ? "cannot be read, or is not the recording that was analysed"
                              : "is not there any more");
}

void recording_audio_close(struct recording_audio *audio)
{
    track_close(audio->track);
}
