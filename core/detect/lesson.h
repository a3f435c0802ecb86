/* What a model learns from: unbroken audio as cues, with its true calls. */
#pragma once
#include "core/detect/context.h"
#include "core/stats/matching.h"

/* Times are in seconds of the lesson's recording. Initialise a lesson to all zeros. */
struct lesson {
    double origin_s, step_s; /* where step 0 begins, and how long each is */
    struct interval known;   /* the stretch whose calls are all given; the rest is context */
    struct intervals calls;
    struct intervals found; /* the default detector's calls within `known` */

    struct cue_sums *sums;
    size_t n_sums, capacity;
    size_t n_steps;
};

void lesson_add_step(struct lesson *lesson, struct cues cues);
/* Call this after the last step. It pads the lesson with the quiet that the context needs. */
void lesson_finish(struct lesson *lesson);
void lesson_free(struct lesson *lesson);

/* Returns the `step` pointer that the functions of context.h take. */
static inline const struct cue_sums *lesson_step(const struct lesson *lesson, size_t step)
{
    return lesson->sums + STEPS_BEFORE + step;
}

/* Whether the middle of the call lies within lesson->known. */
bool lesson_covers(const struct lesson *lesson, struct interval call);
