/* Finds calls with a model, which hears the rules of segmenter.h among its cues.
 *
 * The model lags by STEPS_AFTER, and onsets must not. So each onset that the rules find is
 * announced at once, and the model then confirms or retracts it. Only a call that the model alone
 * hears is announced late. Several onsets can be open, and each call answers the oldest. */
#pragma once
#include "core/detect/model.h"
#include "core/detect/segmenter.h"

enum {
    /* A call may end this far behind the latest column. */
    MODEL_LAG_MS = STEP_MS * (STEPS_AFTER + MAX_MODEL_GAP_STEPS + 4),
};

/* Takes the cues of each step in turn, to train a model on. `take` may be NULL. */
struct cue_sink {
    void (*take)(void *user, struct cues cues);
    void *user;
};

/* The method borrows its arguments, and takes over the findings of `rules`. If the configuration
 * has no model, it passes those findings on and only feeds the sink. */
struct detection_method model_segmenter_method(const struct detector_config *config,
                                               const struct spectrogram *spectrogram,
                                               struct segmenter *rules, struct cue_sink sink,
                                               struct findings *findings);
