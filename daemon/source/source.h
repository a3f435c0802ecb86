/* Live audio, from a microphone, a file, a pipe or the simulator. Use each from one thread. */
#pragma once
#include "core/health.h"
#include "daemon/audio/samples.h"

enum {
    MAX_BLOCK_FRAMES = 8192,
};

struct source_failure {
    enum health health;
    struct error error;
    bool may_pass;   /* though it is refused, no change of the configuration is needed */
    bool stays_open; /* the source is worth reading further */
    double void_s;   /* so much of the latest audio has turned out to be useless */
};

#define source_fail(failure, state, ...)                                                           \
    (*(failure) = (struct source_failure){.health = (state)},                                      \
     error_set(&(failure)->error, __VA_ARGS__))

struct block {
    float *samples; /* the caller's, with room for MAX_BLOCK_FRAMES of every channel */
    size_t n_frames;
    uint64_t first_frame; /* skips ahead where audio was lost */
    double arrival_s;     /* of its last frame, on the steady clock */
    double backlog_s;     /* of audio that is waiting behind it */
};

struct source {
    uint32_t rate_hz;
    int channels;
    /* Waits briefly for audio, and leaves n_frames 0 if none came. After a failure the source is
     * fit only to be closed, unless that says otherwise. */
    bool (*read)(struct source *source, struct block *block, struct source_failure *failure);
    void (*close)(struct source *source);
};

struct source_request {
    struct source_config source;
    int min_channels;
    struct capture_config capture;
    struct simulator_config simulator;
};

/* NULL on failure. Neither this nor source_check takes a folder; see folder_reader.h. */
struct source *source_open(const struct source_request *request, struct source_failure *failure);

/* Whether it could be opened, without taking any audio from it. Writes its rate. */
bool source_check(const struct source_request *request, uint32_t *rate_hz,
                  struct source_failure *failure);

/* For the log and the store. The caller frees it. */
char *source_describe(const struct source_config *source);
