/* Finds calls with a model, in place of segmenter.h, which runs beside it.
 *
 * The model lags by STEPS_AFTER, and onsets must not. So the default detector's are announced at
 * once, and the model then confirms or retracts each; only a call that it alone hears is announced
 * late. Several onsets can so be open. Each call or retract answers the oldest. */
#pragma once
#include "core/detect/model.h"
#include "core/detect/segmenter.h"

enum {
    MAX_OPEN_ONSETS = 128,
    /* How far behind the latest column a call may end. */
    MODEL_LAG_MS = STEP_MS * (STEPS_AFTER + MAX_MODEL_GAP_STEPS + 4),
};

struct model_segmenter;

/* The model is borrowed. */
struct model_segmenter *model_segmenter_create(const struct model *model,
                                               const struct spectrogram *spectrogram,
                                               size_t max_columns,
                                               struct segmenter_listener listener);

/* An onset of the default detector. */
void model_segmenter_suspect(struct model_segmenter *segmenter, uint64_t column);

/* The columns before this one were digital silence, and are in no call. */
void model_segmenter_begin_at(struct model_segmenter *segmenter, uint64_t column);

void model_segmenter_add(struct model_segmenter *segmenter, struct cues cues);

/* Answers every onset, and starts again from column 0. */
void model_segmenter_finish(struct model_segmenter *segmenter);
