/* About a second of features, with what the network should make of them. */
#pragma once
#include "core/detect/features.h"
#include "core/stats/matching.h"

enum {
    EXAMPLE_STEPS = 448,
    EXAMPLE_TICKS = EXAMPLE_STEPS * STEP_TICKS,
};

struct example {
    struct step_features features[EXAMPLE_STEPS];
    bool is_in_call[EXAMPLE_TICKS];
    float
        weights[EXAMPLE_TICKS]; /* Each says how much its tick counts, and is 0 if it is unknown. */
};

/* Where the ticks of an example or a lesson lie in a recording. */
struct tick_times {
    double origin_s, tick_s;
};

/* Sets the truth and the weight of every tick. The calls are in order of onset, and are all that
 * there are within `known`. */
void example_label(struct example *example, struct tick_times times, const struct intervals *calls,
                   struct interval known);
