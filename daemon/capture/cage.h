/* One cage, from samples to published calls. One thread at a time feeds it; any may ask how it is.
 */
#pragma once
#include "core/signal/detector.h"
#include "daemon/engine/engine.h"

struct cage;

struct cage_status {
    enum health health;
    struct error detail;
    uint32_t rate_hz;
    /* Since the cage was opened. NaN where there is nothing to tell yet. */
    double level_dbfs, last_call_time_s, listened_s, backlog_s, latency_s;
    uint64_t n_calls, n_gaps;
};

/* `absence_reason` explains the gap since the cage was last heard. It is borrowed. */
struct cage *cage_open(struct engine *engine, const struct cage_config *config,
                       const char *absence_reason, struct error *error);
/* Ends any recording and gap. Accepts NULL. */
void cage_close(struct cage *cage);

const struct cage_config *cage_config(const struct cage *cage);
/* NULL if it has no dictionary. */
struct live_dictionary *cage_dictionary(const struct cage *cage);
struct cage_status cage_status(struct cage *cage);

/* While it is watched, it publishes its spectrum. Any thread. */
void cage_set_watched(struct cage *cage, bool is_watched);

struct opening {
    const char *source;
    uint32_t rate_hz;
    int channel;
    uint64_t first_frame; /* as the source counts */
    double time_s;
    /* To describe instead of searching; NULL to search. Borrowed until the recording ends. */
    const struct segment *segments;
    size_t n_segments;
    const char *metadata;                 /* JSON, or NULL */
    const struct spectrogram *forerunner; /* see detector_follow; may be NULL */
};

/* Fails if the rate cannot carry the cage's band. */
bool cage_begin_recording(struct cage *cage, const struct opening *opening, struct error *error);
bool cage_is_recording(const struct cage *cage);

/* Frames that were skipped since the last push become a gap. `time_s` is that of the first frame.
 */
void cage_push(struct cage *cage, const float *samples, size_t n_frames, uint64_t first_frame,
               double time_s, double backlog_s);

void cage_end_recording(struct cage *cage);

/* Ends any recording, and opens a gap, because there is no audio. */
void cage_lose_source(struct cage *cage, enum health health, const char *detail);
