/* Writes audio beside the store: clips of calls, and on request everything. Any thread may give it
 * audio, and live none of them waits for the disk. On files they wait rather than lose any. */
#pragma once
#include "config/config.h"
#include "proto/health.h"

struct archive;

/* A clip, or the next piece of a cage's continuous audio. */
struct take {
    struct take *next;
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

struct archive *archive_create(const char *store_folder, const struct audio_config *config,
                               bool is_live);
/* Writes what is waiting. Accepts NULL. */
void archive_destroy(struct archive *archive);

/* Takes over the take, which was allocated. */
void archive_add(struct archive *archive, struct take *take);

/* Not ok if audio was lost lately, or the disk is down to its reserve. */
enum health archive_health(const struct archive *archive);
bool archive_is_hung(const struct archive *archive);
