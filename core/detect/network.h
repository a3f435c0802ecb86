/* A perceptron with two hidden layers of rectified units. It gives the log odds that a step is in a
 * call, as a correction to the default detector's verdict. */
#pragma once
#include "core/detect/context.h"

enum {
    N_FIRST_UNITS = 48,
    N_SECOND_UNITS = 16,
};
/* The log odds of a step that has no sound near it. */
#define QUIET_LOG_ODDS (-8.0F)

/* This struct must hold only floats, since fitting also treats it as one array of N_WEIGHTS. */
struct network {
    float first[N_INPUTS][N_FIRST_UNITS], first_bias[N_FIRST_UNITS];
    float second[N_FIRST_UNITS][N_SECOND_UNITS], second_bias[N_SECOND_UNITS];
    float last[N_SECOND_UNITS], last_bias, verdict;
};
enum {
    N_WEIGHTS = sizeof(struct network) / sizeof(float),
};

/* Returns the log odds that the step is in a call. context.h says what `step` must point at. */
float network_log_odds(const struct network *network, const struct cue_sums *step);
