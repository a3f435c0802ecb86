/* Takes neighbours' sound out of a spectrogram before it is searched, by time-frequency masking. A
 * cell that a leak explains is set to the noise floor, and what the cage's own animal adds stays.
 * The mask keeps the columns as they were, so that what it took can be measured and reported. */
#pragma once
#include "core/listen/recent_sound.h"

/* A neighbour whose sound is known to reach this microphone. */
struct leak {
    struct coupling coupling;
    /* A sound belongs to this cage if its level here, less its level there, is above this. */
    float even_db;
    /* A moving mean of how much of the neighbour's sound has failed to arrive, from 0 to 1. */
    float absence;
    size_t
        n_absent_columns; /* For so many columns in a row, that has kept the leak from masking. */
};

struct leak_mask;

/* From now on the mask keeps the columns that it is given, and `sound` reads those. */
struct leak_mask *leak_mask_create(struct spectrogram *spectrogram, struct recent_sound *sound);
/* It accepts NULL. */
void leak_mask_destroy(struct leak_mask *mask);

/* Keeps the spectrogram's columns from this one on, which are new. */
void leak_mask_keep(struct leak_mask *mask, uint64_t first_column);

/* Cleans consecutive columns. Returns the place of the leak that
 * took the loudest cell, or -1 if no cell that was taken stood out from the noise. */
int leak_mask_clean(struct leak_mask *mask, uint64_t column, struct leak *const *leaks,
                    size_t n_leaks);

/* Forgets the echo that it still expects, for when the list of leaks changes. */
void leak_mask_forget(struct leak_mask *mask);

/* Returns whether a call in cleaned columns is only the remains of a leak: nearly all its contour
 * lies where one was expected, and is little louder than that. */
bool leak_mask_explains(const struct leak_mask *mask, const struct squeak_call *call,
                        struct span span);

/* Measures the cells that were taken from these columns, as if they were a call. */
struct squeak_call *leak_mask_describe(const struct leak_mask *mask,
                                       const struct detector_config *config, struct span span);
