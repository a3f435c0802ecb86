/* The annotated recordings that the built-in network learns from, held in memory. */
#pragma once
#include "core/error.h"
#include "core/stats/matching.h"

#include <stdint.h>

struct recording {
    float *samples;
    size_t n_frames;
    uint32_t rate_hz;
    struct intervals calls;
    struct intervals known;  /* No call in these stretches lacks an annotation. */
    struct intervals pauses; /* These long stretches have no call. */
    struct interval quiet;   /* This is the stretch with the least sound. */
    double song_rms;         /* It is that of the median syllable, or else of the loud noises. */
};

/* The recordings of one folder. */
struct source {
    struct recording *recordings;
    size_t n_recordings, n_calls;
    bool has_pauses;
};

struct source_quirks {
    bool has_only_bouts;  /* Lone calls are not annotated. */
    struct interval late; /* Every annotated onset and offset is so much too late. */
};

bool source_read(struct source *source, const char *folder, struct source_quirks quirks,
                 struct error *error);
void source_free(struct source *source);

/* Returns the RMS above about 500 Hz, where a room's rumble does not count. */
double recording_rms(const struct recording *recording, struct interval stretch);
