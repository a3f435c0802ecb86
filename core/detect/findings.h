/* A queue of findings. Each step from sound to calls takes findings from one queue, and adds
 * findings to the next. */
#pragma once
#include "core/squeak.h"

#include <stdbool.h>

/* Numbers the sounds of one listener. A daemon gives `next`, so that the numbers are those of its
 * store. Otherwise they count up from 1. */
struct sound_ids {
    uint64_t (*next)(void *user);
    void *user;
    uint64_t last;
};

/* A queue starts as all zeros, but for its ids. */
struct findings {
    struct sound_ids *ids;
    struct squeak_finding *items;
    size_t first, end, capacity;
};

uint64_t findings_new_id(struct findings *findings);

/* The queue takes over the finding's call and start. */
void findings_add(struct findings *findings, struct squeak_finding finding);

/* Announces a new sound that has not been measured yet, and returns its id. */
uint64_t findings_add_onset(struct findings *findings, uint64_t onset_frame);
void findings_add_retract(struct findings *findings, uint64_t id);
/* Adds a call that has not been measured yet. */
void findings_add_call(struct findings *findings, uint64_t id, struct squeak_segment frames);

/* Returns the oldest finding and leaves it in the queue, or returns NULL. */
struct squeak_finding *findings_peek(const struct findings *findings);

/* Moves the oldest finding, with its call, to the caller. Returns false if there is none. */
bool findings_take(struct findings *findings, struct squeak_finding *finding);

static inline struct squeak_segment finding_frames(const struct squeak_finding *finding)
{
    return (struct squeak_segment){finding->onset_frame, finding->offset_frame};
}
