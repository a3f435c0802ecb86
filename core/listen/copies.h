/* The step that takes the copies of neighbours' calls out of one microphone's calls.
 *
 * The detector has searched as if the cage stood alone. Each of its calls waits here until the
 * neighbours have logged the same moment. A call into which no proven neighbour (neighbours.h) has
 * leaked is passed on untouched. Any other is divided (leak_mask.h) into the cage's own calls and
 * an overheard sound, so that nothing is taken from a cage without a finding that tells of it. */
#pragma once
#include "core/listen/context.h"
#include "core/listen/neighbours.h"

enum {
    MAX_COMPARING_MS = 250, /* The spectrogram must keep this much more than the longest call. */
};

struct copies;

/* The step borrows its arguments, and adds to `findings`. */
struct copies *copies_create(const struct listening_context *context,
                             const struct microphone *microphone,
                             const struct spectrogram *spectrogram, struct findings *findings);
/* It accepts NULL. */
void copies_destroy(struct copies *copies);

/* Returns the queue to which measured calls are added, and what must not overtake them. */
struct findings *copies_input(struct copies *copies);

/* Logs the spectrogram's new columns for the neighbours. The floor is NULL until it is known. */
void copies_publish(struct copies *copies, const float *noise_floor);

/* Judges the calls for which the neighbours have got far enough, or have been waited for enough. */
void copies_settle(struct copies *copies);

void copies_end(struct copies *copies, enum ending_step step);

const struct neighbours *copies_neighbours(const struct copies *copies);
