/* The latest audio of a recording, from which clips and continuous audio are cut for the archive.
 * Use from one thread at a time. */
#pragma once
#include "daemon/store/archive.h"

enum {
    MOST_TAPE_PUSH_FRAMES = 4096,
};

struct tape;

/* NULL if the settings keep no audio; the other functions accept that. */
struct tape *tape_create(struct archive *archive, const struct audio_config *config,
                         const struct cage_config *cage, uint64_t recording, uint32_t rate_hz);
void tape_destroy(struct tape *tape);

/* `time_s` is that of the first frame. */
void tape_push(struct tape *tape, const float *samples, size_t n_frames, double time_s);

/* Cuts the call's clip once its margin has arrived. */
void tape_want_clip(struct tape *tape, uint64_t call, uint64_t onset_frame, uint64_t offset_frame);

/* Cuts whatever is still wanted. The next frame pushed is number next_frame. */
void tape_finish(struct tape *tape, uint64_t next_frame);
