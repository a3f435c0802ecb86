/* Writes audio beside the store: clips of calls, and on request everything. Any thread may give it
 * audio, and live none of them waits for the disk. On files they wait rather than lose any. */
#pragma once
#include "config/config.h"
#include "proto/health.h"

struct audio_writer;

/* A clip, or the next piece of a cage's continuous audio. */
struct audio_chunk {
    struct audio_chunk *next;
    uint64_t call; /* 0 for continuous audio */
    char cage[CAGE_BYTES];
    uint64_t recording, first_frame;
    double time_s;
    uint32_t rate_hz;
    bool without_speech;
    bool is_last; /* of continuous audio, for now */
    size_t n_frames;
    float *samples; /* allocated with the take */
};

struct audio_writer *audio_writer_create(const char *store_folder,
                                         const struct audio_config *config, bool is_live);
/* Writes what is waiting. Accepts NULL. */
void audio_writer_destroy(struct audio_writer *audio_writer);

/* Takes over the take, which was allocated. */
void audio_writer_add(struct audio_writer *audio_writer, struct audio_chunk *chunk);

/* Not ok if audio was lost lately, or the disk is down to its reserve. */
enum health audio_writer_health(const struct audio_writer *audio_writer);
bool audio_writer_is_hung(const struct audio_writer *audio_writer);
