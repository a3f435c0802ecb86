/* A ring of a recording's latest audio, from which clips and continuous audio are cut. Use from
 * one thread at a time. */
#pragma once
#include "daemon/audio/audio_chunk.h"

enum {
    MAX_CLIP_BUFFER_PUSH_FRAMES = 4096,
};

struct clip_buffer;

struct clip_options {
    const struct audio_config *config;
    struct chunk_sink sink;
    const char *cage;
    uint64_t recording;
};

/* NULL if the settings keep no audio; the other functions accept that. */
struct clip_buffer *clip_buffer_create(struct clip_options options,
                                       const struct detector_config *detector, uint32_t rate_hz);
void clip_buffer_destroy(struct clip_buffer *buffer);

/* `time_s` is that of the first frame. */
void clip_buffer_push(struct clip_buffer *buffer, const float *samples, size_t n_frames,
                      double time_s);

/* Cuts the call's clip once its margin has arrived. */
void clip_buffer_want_clip(struct clip_buffer *buffer, uint64_t call, uint64_t onset_frame,
                           uint64_t offset_frame);

/* Cuts whatever is still wanted. The next frame pushed is number next_frame. */
void clip_buffer_finish(struct clip_buffer *buffer, uint64_t next_frame);
