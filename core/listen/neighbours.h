/* What one microphone knows of the others in its room: how each one's sound may arrive, and how
 * much evidence there is that it does.
 *
 * Two animals often call alike, so a likeness of pitch (copy_match.h) only raises a suspicion, with
 * a delay. From then on all the neighbour's sound is tested at that same delay (copy_fit.h). The
 * evidence adds up, as in a sequential probability ratio test, until the neighbour is proven to be
 * heard here or is a stranger again. */
#pragma once
#include "core/listen/leak_mask.h"

enum {
    MAX_LEAKS = 24,
};

enum standing {
    STRANGER,
    SUSPECTED,
    PROVEN,
};

struct neighbour {
    struct coupling coupling; /* For a stranger only `from` counts. */
    enum standing standing;
    float evidence;
    float even_db;         /* See struct leak. */
    uint64_t tested_until; /* The columns before this one have given their evidence. */
    uint64_t n_suspicions; /* It rises whenever the neighbour is suspected at a new delay. */
    uint64_t n_overheard;
    /* These two are about the sound that was examined last. */
    float ceiling_db; /* See struct leak. It is NaN unless the neighbour may have leaked into it. */
    float weight;     /* The neighbour with the most weight is the sound's main source. */
};

/* It starts as all zeros, but for the first three fields. Its owner frees the items. */
struct neighbours {
    const struct rack *rack;
    const struct microphone *microphone;
    const struct recent_sound *sound;
    struct neighbour *items;
    size_t n, capacity;
    size_t n_looked_at; /* The number of the rack's microphones that have been considered. */
    size_t next_stranger;
    uint64_t sound_end; /* The end of the sound that was examined last. */
};

/* Takes in the microphones that have joined the rack since the last time. */
void neighbours_update(struct neighbours *neighbours);

/* Prepares for a spectrogram that has been reset. */
void neighbours_restart(struct neighbours *neighbours);

/* Tests the neighbours up to the end of a detected sound, and notes which may have leaked into it.
 */
void neighbours_examine(struct neighbours *neighbours, struct span span);

/* Matches a call in that sound with each neighbour. Returns the best standing among those that have
 * its contour louder, and STRANGER if none has. With `in_parts`, a call that matches none as a
 * whole is also tried part by part, which can only raise suspicions. */
enum standing neighbours_match(struct neighbours *neighbours, const struct squeak_call *call,
                               struct span span, bool in_parts);

/* Lists the neighbours of at least this standing that may have leaked, and returns how many. */
size_t neighbours_list_leaks(const struct neighbours *neighbours, enum standing standing,
                             struct leak leaks[MAX_LEAKS]);

/* Returns the index of the main source among those. There must be one. */
size_t neighbours_main_source(const struct neighbours *neighbours, enum standing standing);
