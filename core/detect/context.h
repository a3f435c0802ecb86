/* The input of a model's network: the mean cues in windows around a step, which widen with their
 * distance from it. */
#pragma once
#include "core/detect/cues.h"

enum {
    N_WINDOWS = 18,
    N_INPUTS = N_WINDOWS * N_CUES,
    STEPS_BEFORE = 64,
    STEPS_AFTER = 17, /* with half the spectrogram's window, under 40 ms */
};

/* Of the cues of all steps before one. They wrap around, which differences do not mind. */
struct cue_sums {
    uint16_t values[N_CUES];
};

struct cue_sums cue_sums_add(struct cue_sums sums, struct cues cues);

/* These take the sums before a step, in an array that has those from STEPS_BEFORE earlier to
 * STEPS_AFTER + 1 later. */

/* If not, it is in no call. Most steps are not, and cost nothing more. */
bool context_has_sound(const struct cue_sums *step);
/* From -1 to 1: whether the default detector has it in a call. */
float context_verdict(const struct cue_sums *step);
/* One window after another. */
void context_gather(const struct cue_sums *step, float inputs[N_INPUTS]);
