/* Takes neighbours' sound out of a spectrogram before it is searched, by time-frequency masking. A
 * cell that a leak explains is set to the noise floor, and what the cage's own animal adds stays.
 * The mask keeps the columns as they were, so that what it took can be measured and reported. */
#pragma once
#include "core/listen/recent_sound.h"

enum {
    MAX_LEAKS = 24,
};

/* A neighbour whose sound is known to reach this microphone. */
struct leak {
    struct coupling coupling;
    /* Both are levels here less levels there. A copy is at most as loud as the first. A sound that
     * is louder than the second belongs to this cage. */
    float ceiling_db, even_db;
    /* A moving mean of how much of the neighbour's sound has failed to arrive, from 0 to 1. */
    float absence;
};

struct leak_mask;

/* From now on the mask keeps the columns that it is given, and `sound` reads those. */
struct leak_mask *leak_mask_create(struct spectrogram *spectrogram, struct recent_sound *sound);
/* It accepts NULL. */
void leak_mask_destroy(struct leak_mask *mask);

/* Keeps the spectrogram's columns from this one on, which are new. */
void leak_mask_keep(struct leak_mask *mask, uint64_t first_column);

/* Cleans consecutive columns. A place in `leaks` may be NULL. Returns a bit for the place of each
 * leak that has taken a cell which stood out from the noise. */
uint32_t leak_mask_clean(struct leak_mask *mask, uint64_t column,
                         struct leak *const leaks[MAX_LEAKS]);

/* Forgets the echo that it still expects, for when a leak has left its place. */
void leak_mask_forget(struct leak_mask *mask);

/* Returns whether the cell that stood out most in this cleaned column was taken. */
bool leak_mask_took_peak(const struct leak_mask *mask, uint64_t column);

/* Measures the cells that were taken from these columns, as if they were a call. */
struct squeak_call *leak_mask_describe(const struct leak_mask *mask,
                                       const struct detector_config *config, struct span span);
