/* What a model hears: a few numbers for each step of 2 ms. They are levels over the background, and
 * the default detector's own findings, so that a model need only learn where that is wrong. None
 * depends on the gain or the sample rate. */
#pragma once
#include "core/detect/evidence.h"
#include "core/spectrum/spectrogram.h"

enum {
    /* Raise it whenever the same sound would give other cues. Models of another are refused. */
    CUES_VERSION = 1,
    STEP_MS = 2,
    N_BANDS = 14,
    /* By then the default detector has mostly made up its mind. */
    VERDICT_DELAY_STEPS = 10,
    CUES_PER_DB = 3,
    CUE_OF_0_DB = 18,
};

enum cue {
    /* In dB, after the bands. */
    CUE_LEVEL = N_BANDS,
    CUE_PEAK,
    CUE_MEAN_LOG,
    CUE_BELOW_BAND,
    N_LEVEL_CUES,
    /* Shares, out of 255. */
    CUE_COHERENCE = N_LEVEL_CUES,
    CUE_HEARD,
    CUE_DIRECT,
    CUE_VOICED,
    CUE_VERDICT, /* of the step VERDICT_DELAY_STEPS earlier: how much is within a call */
    CUE_SOUND,   /* whether there is anything but background */
    N_CUES,
};

struct cues {
    uint8_t values[N_CUES];
};

/* Of plain background. It stands for what lies before and after the audio. */
struct cues cues_of_quiet(void);

struct cue_meter;

struct cue_meter *cue_meter_create(const struct spectrogram *spectrogram,
                                   const struct detector_config *config);
void cue_meter_destroy(struct cue_meter *meter);
/* For a spectrogram that has been reset. */
void cue_meter_restart(struct cue_meter *meter);

size_t step_columns(const struct spectrogram *spectrogram);

/* A call of the default detector. */
void cue_meter_note_call(struct cue_meter *meter, struct span span);

/* Takes each column once, with the default detector's evidence and the call that this has open,
 * which may be empty. Returns whether that completes a step. */
bool cue_meter_add(struct cue_meter *meter, uint64_t column, const float *background,
                   struct evidence evidence, struct span open_call, struct cues *cues);
