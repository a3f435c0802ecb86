#include "daemon/proofreading/recording_audio.h"

#include "daemon/proofreading/identity.h"
#include "daemon/system/files.h"
#include "proto/provenance.h"

#include <string.h>

struct sound_file *recording_open_file(const struct stored_recording *recording, const char *path)
{
    struct candidate candidate = candidate_at(path);
    candidate.expected_frames = (uint64_t)llround(recording->length_s * recording->rate_hz);
    struct sound_file *file =
        candidate_has_audio_of(&candidate, recording)
            ? sound_file_reopen(path, candidate.expected_frames, &(struct error){""})
            : NULL;
    if (file && recording->best_channel <= file->channels)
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
    audio->track = file ? track_of_file(file, recording->best_channel)
                        : track_of_continuous(store_folder, recording->cage.name, recording->id);
    return audio->track || refuse(refusal, "moved", "%.600s %s", recording->path,
                                  file_exists(recording->path)
                                      ? "cannot be read, or is not the recording that was analysed"
                                      : "is not there any more");
}

void recording_audio_close(struct recording_audio *audio)
{
    track_close(audio->track);
}
