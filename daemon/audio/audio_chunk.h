/* Audio on its way to the disk: one call's clip, or the next piece of a cage's continuous audio. */
#pragma once
#include "config/config.h"

/* Released with free(). */
struct audio_chunk {
    uint64_t call; /* 0 for continuous audio */
    char cage[CAGE_BYTES];
    uint64_t recording, first_frame;
    double time_s; /* of the first frame, since 1970 */
    uint32_t rate_hz;
    bool without_speech; /* continuous audio is filtered as it is written */
    bool is_last;        /* of continuous audio, for now */
    size_t n_frames;
    /* One of these is allocated with the chunk. */
    float *samples;  /* of continuous audio */
    short *finished; /* of a clip, as they are written */
};

/* `take` takes over the chunk. */
struct chunk_sink {
    void (*take)(void *user, struct audio_chunk *chunk);
    void *user;
};
