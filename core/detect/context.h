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

/* Running totals of each cue over all earlier steps. They may overflow, since only their
 * differences are used. */
struct cue_sums {
    uint16_t values[N_CUES];
};

struct cue_sums cue_sums_add(struct cue_sums sums, struct cues cues);

/* In the functions below, `step` points at the totals just before the step to be judged. It must
 * lie in an array with STEPS_BEFORE entries before it and STEPS_AFTER + 1 after it. */

/* Whether there is any sound near the step. If not, it is in no call and the network is skipped. */
bool context_has_sound(const struct cue_sums *step);
/* The default detector's verdict on the step, from -1 (outside calls) to 1 (wholly in a call). */
float context_verdict(const struct cue_sums *step);
/* Writes the network's inputs: the N_CUES mean cues of each window, earliest window first. */
void context_gather(const struct cue_sums *step, float inputs[N_INPUTS]);
