/* Cues are the input of perceptron.h: a few numbers for each step of 2 ms. They are levels over the
 * background, and the default detector's own findings. Stored models depend on every detail. */
#pragma once
#include "core/detect/evidence.h"
#include "core/spectrum/spectrogram.h"

enum {
    STEP_MS = 2,
    N_CUE_BANDS = 14,
    /* The default detector's verdict on a step is read this much later, when it is mostly final. */
    VERDICT_DELAY_STEPS = 10,
    CUES_PER_DB = 3,
    CUE_OF_0_DB = 18,
};

enum cue {
    /* The first N_CUE_BANDS cues and these four are levels, coded as CUE_OF_0_DB + CUES_PER_DB *
     * dB. */
    CUE_LEVEL = N_CUE_BANDS,
    CUE_PEAK,
    CUE_MEAN_LOG,
    CUE_BELOW_BAND,
    N_LEVEL_CUES,
    /* The remaining cues are shares, with 255 for the whole. */
    CUE_COHERENCE = N_LEVEL_CUES,
    CUE_HEARD,
    CUE_DIRECT,
    CUE_VOICED,
    CUE_VERDICT, /* how much of the step VERDICT_DELAY_STEPS earlier lies within a call */
    CUE_SOUND,   /* whether there is anything but background */
    N_CUES,
};

struct cues {
    uint8_t values[N_CUES];
};

/* Returns the cues of plain background, which pad the time before and after the audio. */
struct cues cues_of_quiet(void);

struct cue_meter;

struct cue_meter *cue_meter_create(const struct spectrogram *spectrogram,
                                   const struct detector_config *config);
void cue_meter_destroy(struct cue_meter *meter);
/* Call this after the spectrogram is reset. */
void cue_meter_restart(struct cue_meter *meter);

/* Records a call that the default detector has found, for CUE_VERDICT. */
void cue_meter_note_call(struct cue_meter *meter, struct span span);

/* Takes each column once, with the default detector's evidence for it and that detector's open
 * call, which may be empty. Returns true and sets *cues if the column completes a step. */
bool cue_meter_add(struct cue_meter *meter, uint64_t column, const float *background,
                   struct evidence evidence, struct span open_call, struct cues *cues);
