/* Follows the latest sound of one microphone while it lasts. It gives each onset a pitch and a
 * level, and on request makes a SQUEAK_SOUNDING for every millisecond of the sound. */
#pragma once
#include "core/listen/context.h"
#include "core/measure/sounding.h"

/* Set the first two. The rest start as zeros. */
struct follower {
    const struct listening_context *context;
    const struct spectrogram *spectrogram;

    uint64_t id; /* It is 0 while no sound is followed. */
    uint64_t onset_frame;
    struct span span;           /* It runs from the onset to the last column that sounded. */
    uint64_t next_due;          /* No finding is made before this column. */
    struct squeak_start *start; /* It is NULL until one is needed. */
};

void follower_free(struct follower *follower);

/* Completes an onset that was announced once the columns before `end` had been searched. */
void follower_take_onset(struct follower *follower, struct squeak_finding *onset, uint64_t end);

/* Stops following the sound, if it is the one. */
void follower_leave(struct follower *follower, uint64_t id);

/* Takes a column in which the detector hears a call. It may add a finding. */
void follower_add(struct follower *follower, uint64_t column, struct findings *findings);
