/* A way of telling where the calls are: by the rules for whistles (segmenter.h), by a network
 * (network_method.h), or from a table (given_segments.h). Each takes the columns of a spectrogram,
 * and adds onsets, retracts and unmeasured calls to a queue of findings. */
#pragma once
#include "core/spectrum/spectrogram.h"

enum column_kind {
    COLUMN_BACKGROUND,
    COLUMN_SOUND,
    COLUMN_OVERLONG, /* The sound has just outlasted max_duration_ms. */
    COLUMN_IGNORED,  /* The sound is being waited out. */
};

struct detection_method {
    void *self;
    /* Judges the next column against this background, and writes the column's noise. After
     * COLUMN_OVERLONG the caller must restart, or give the sound up. The segmenter alone may be
     * spared quiet columns that follow COLUMN_BACKGROUND. */
    enum column_kind (*add)(void *self, const float *background, uint64_t column);
    /* Answers every open onset. The audio goes on at `next_frame`, and from column 0. */
    void (*finish)(void *self, uint64_t next_frame);
    void (*destroy)(void *self);

    /* The rest are NULL for given segments, which are not searched for. */

    /* Returns the first column that is not yet settled, which is the next if all are. */
    uint64_t (*sound_start)(const void *self);
    /* Returns the columns so far of the call that is going on, or an empty span. */
    struct span (*open_call)(const void *self);
    /* Retracts what is not settled. The next column to be given is this one, which may be past. */
    void (*restart)(void *self, uint64_t column);
    /* Ends an overlong call at its deepest dip, and returns the column to go on from. If it has no
     * dip, this retracts it, waits for its end, and returns 0. */
    uint64_t (*give_up)(void *self);
    /* Returns whether a call seems to sound in the latest column, without waiting to be sure. */
    bool (*is_sounding)(const void *self);
};
