/* The audio of a stored recording, and the settings that it was heard with. */
#pragma once
#include "daemon/audio/track.h"
#include "daemon/store/stretches.h"
#include "proto/request.h"

struct recording_audio {
    const struct stored_recording *recording;
    struct cage_config cage; /* without its model */
    struct audio_config audio;
    struct track *track;
};

/* Borrows the recording. Whether it succeeds or not, close it afterwards. */
bool recording_audio_open(struct recording_audio *audio, const char *store_folder,
                          const struct stored_recording *recording, struct refusal *refusal);
void recording_audio_close(struct recording_audio *audio);

/* The file there, if it is this recording's; or NULL. */
struct sound_file *recording_open_file(const struct stored_recording *recording, const char *path);

static inline bool recording_audio_hides_speech(const struct recording_audio *audio)
{
    return audio->cage.detector.kind == CALL_WHISTLE && !audio->audio.keep_speech;
}
