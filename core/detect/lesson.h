/* What a model learns from: unbroken audio as features, with its true calls. */
#pragma once
#include "core/detect/example.h"

/* Times are in seconds of the lesson's recording. Initialise a lesson to all zeros. */
struct lesson {
    struct tick_times times;
    struct interval known; /* All calls in this stretch are given, and the rest is context. */
    struct intervals calls;
    struct intervals found; /* These are the default detector's calls within `known`. */

    struct step_features *features;
    size_t n_steps, capacity;
};

/* Any steps that have been left out before this one are digital silence. */
void lesson_set_step(struct lesson *lesson, size_t step, const struct step_features *features);
void lesson_free(struct lesson *lesson);

/* A step before the first or after the last is digital silence. */
struct step_features lesson_step(const struct lesson *lesson, int64_t step);

/* Returns the step that holds this time, which may lie outside the lesson. */
int64_t lesson_step_at(const struct lesson *lesson, double time_s);

/* Whether the middle of the call lies within lesson->known. */
bool lesson_covers(const struct lesson *lesson, struct interval call);
