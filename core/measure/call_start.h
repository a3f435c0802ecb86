/* The start of a call as a coarse picture in real time, from which its type is told while it still
 * sounds. It has the rows of a patch. Its steps are short at first, and grow longer. */
#pragma once
#include "core/measure/patch.h"

enum {
    START_STEPS = 22,
};

/* Step i runs from start_edges_ms[i] after the onset to the next edge. */
extern const float start_edges_ms[START_STEPS + 1];

struct squeak_start {
    size_t n_steps;
    float cells[START_STEPS][GRID_ROWS]; /* Each is the mean dB above the noise. */
};

/* Adds the next step. The picture's columns last `column_ms` each, and its first begins `from_ms`
 * after the onset. Where the step reaches beyond the picture, the nearest column stands in. */
void start_add_step(struct squeak_start *start, const struct picture *picture, double from_ms,
                    double column_ms);

/* Returns the steps that lie within the patch's call, as they would have been drawn if its onset
 * had been noticed `late_ms` too late. */
struct squeak_start start_of_patch(const struct patch *patch, double late_ms);
