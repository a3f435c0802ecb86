/* The detector in a model file of format 1, which can be read but no longer trained. A perceptron
 * with two hidden layers gives the log odds that a step is in a call, as a correction to the
 * default detector's verdict. Its inputs are the mean cues in windows that widen with their
 * distance. */
#pragma once
#include "core/detect/released/cues.h"

enum {
    N_WINDOWS = 18,
    N_INPUTS = N_WINDOWS * N_CUES,
    STEPS_BEFORE = 64,
    STEPS_AFTER = 17,
    N_FIRST_UNITS = 48,
    N_SECOND_UNITS = 16,
};

/* The file holds these floats in this order. */
struct perceptron {
    float first[N_INPUTS][N_FIRST_UNITS], first_bias[N_FIRST_UNITS];
    float second[N_FIRST_UNITS][N_SECOND_UNITS], second_bias[N_SECOND_UNITS];
    float last[N_SECOND_UNITS], last_bias, verdict;
};

/* Running totals of each cue over all earlier steps. They may overflow, since only their
 * differences are used. */
struct cue_sums {
    uint16_t values[N_CUES];
};

/* `step` points at the totals just before the step to be judged. It must lie in an array with
 * STEPS_BEFORE entries before it and STEPS_AFTER + 1 after it. */
float perceptron_log_odds(const struct perceptron *perceptron, const struct cue_sums *step);
