/* Gets a call's clip: the stored one, or else one that is cut from its file if that is at hand. */
#pragma once
#include "daemon/proofreading/recording_audio.h"

/* It starts with all but the database zero. It keeps the latest file open, so it is quickest with
 * the calls of one recording together. */
struct call_clips {
    struct database *database;
    struct stored_recording recording;
    int channel;
    struct recording_audio audio;
};

/* Returns a plain WAV file, which the caller frees; or NULL. The clip is looked for in the folder,
 * under a number that is lower by `calls_before`. */
char *call_clips_read(struct call_clips *clips, uint64_t call, const char *folder,
                      uint64_t calls_before, size_t *bytes);
void call_clips_close(struct call_clips *clips);
