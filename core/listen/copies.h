/* The step that keeps the copies of neighbours' calls out of one microphone's calls.
 *
 * The microphone's sound is compared with its neighbours' (neighbours.h). Until one of them is
 * proven to be heard, nothing is changed, so a cage that shares no sound has the calls that it
 * would have alone. From then on that neighbour's sound is taken out of the columns before the
 * detector sees them (leak_mask.h), since copies would join the cage's own calls into one. Each
 * call is then checked too, for a copy that got past. All that is taken goes to overheard.h. */
#pragma once
#include "core/listen/context.h"
#include "core/listen/neighbours.h"

/* Returns how much more than the longest call the spectrogram must keep. */
double copies_kept_ms(const struct listening_context *context);

struct copies;

/* The step borrows its arguments, cleans the spectrogram in place, and adds to `findings`. */
struct copies *copies_create(const struct listening_context *context,
                             const struct microphone *microphone, struct spectrogram *spectrogram,
                             struct findings *findings);
/* It accepts NULL. */
void copies_destroy(struct copies *copies);

/* Logs the spectrogram's new columns for the neighbours. The floor is NULL until it is known. */
void copies_publish(struct copies *copies, const float *noise_floor);

/* Cleans the columns for which the neighbours have got far enough, or have been waited for long
 * enough. Without `may_wait` it cleans them all. */
void copies_clean(struct copies *copies, bool may_wait);

/* Returns the end of the columns that the detector may have, and is about to be given. */
uint64_t copies_searchable_end(struct copies *copies);

/* Returns the queue to which measured calls are added, and what must not overtake them. */
struct findings *copies_input(struct copies *copies);

/* Judges the calls in that queue, with waiting as for cleaning. */
void copies_judge(struct copies *copies, bool may_wait);

/* Passes on the overheard sounds; see overheard_settle. */
void copies_report(struct copies *copies, bool may_wait);

/* Prepares for a spectrogram that has been reset. */
void copies_restart(struct copies *copies);

const struct neighbours *copies_neighbours(const struct copies *copies);
