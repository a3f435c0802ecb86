/* A way of telling where the calls are: by the rules for whistles and song (segmenter.h), by a
 * model (model_segmenter.h), or from a table (given_segments.h). Each takes the columns of a
 * spectrogram, and adds onsets, retracts and unmeasured calls to a queue of findings. */
#pragma once
#include <stdint.h>

enum column_kind {
    COLUMN_BACKGROUND,
    COLUMN_SOUND,
    COLUMN_OVERLONG, /* The sound has just outlasted max_duration_ms. */
    COLUMN_IGNORED,  /* The sound is being waited out; see segmenter_ignore. */
};

struct detection_method {
    /* Judges the next column against this background, and writes the column's noise. */
    enum column_kind (*add)(void *self, const float *background, uint64_t column);
    /* Answers every open onset. The audio goes on at `next_frame`, and from column 0. */
    void (*finish)(void *self, uint64_t next_frame);
    void (*destroy)(void *self);
    void *self;
};
