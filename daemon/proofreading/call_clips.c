#include "daemon/proofreading/call_clips.h"

#include "daemon/audio/clip_cutter.h"
#include "daemon/audio/clips.h"
#include "daemon/store/calls.h"

#include <stdlib.h>

void call_clips_close(struct call_clips *clips)
{
    recording_audio_close(&clips->audio);
    stored_recording_free(&clips->recording);
    *clips = (struct call_clips){clips->database};
}

static void open_channel(struct call_clips *clips, uint64_t recording, int channel,
                         const char *folder)
{
    if (clips->recording.id == recording && clips->channel == channel)
        return;
    call_clips_close(clips);
    clips->recording = stored_recording(clips->database, recording);
    clips->channel = clips->recording.best_channel = channel;
    if (clips->recording.path)
        recording_audio_open(&clips->audio, folder, &clips->recording, &(struct refusal){0});
}

static void keep_chunk(void *kept, struct audio_chunk *chunk)
{
    *(struct audio_chunk **)kept = chunk;
}

char *call_clips_read(struct call_clips *clips, uint64_t call, const char *folder,
                      uint64_t calls_before, size_t *bytes)
{
    char *wav = clip_read(folder, call - calls_before,
                          stored_has_unsigned_clip(clips->database, call), bytes);
    struct call_place found;
    if (wav || !stored_call_place(clips->database, call, &found))
        return wav;
    open_channel(clips, found.recording, found.channel, folder);
    const struct recording_audio *audio = &clips->audio;
    struct audio_chunk *chunk = NULL;
    if (audio->track)
        clips_cut(audio->track, clips->recording.rate_hz, audio->cage.detector,
                  (struct clip_options){&audio->audio, {keep_chunk, (void *)&chunk}, ""},
                  &found.frames, 1);
    wav = chunk ? clip_as_wav(chunk, bytes) : NULL;
    free(chunk);
    return wav;
}
