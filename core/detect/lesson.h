/* What a model learns from: unbroken audio as cues, with its true calls. */
#pragma once
#include "core/detect/context.h"
#include "core/stats/matching.h"

/* Times are those of its recording. Starts as all zeros. */
struct lesson {
    double origin_s, step_s; /* where step 0 begins, and how long each is */
    struct interval known;   /* all the calls here are given, and the rest is only context */
    struct intervals calls;
    struct intervals found; /* there, by the default detector */

    struct cue_sums *sums;
    size_t n_sums, capacity;
    size_t n_steps;
};

void lesson_add_step(struct lesson *lesson, struct cues cues);
/* After its last step. */
void lesson_finish(struct lesson *lesson);
void lesson_free(struct lesson *lesson);

/* For context.h. */
static inline const struct cue_sums *lesson_step(const struct lesson *lesson, size_t step)
{
    return lesson->sums + STEPS_BEFORE + step;
}

/* Whether the middle of the call is in what is known. */
bool lesson_covers(const struct lesson *lesson, struct interval call);
