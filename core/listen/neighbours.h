/* What one microphone knows of the others in its room: how each one's sound arrives, and how much
 * evidence there is that it arrives at all.
 *
 * Two animals often call alike, so likeness alone proves nothing. A neighbour gains evidence from
 * each sound that is here with the same fine detail, and more if its delay is the same as before.
 * It loses evidence whenever its sound should have been heard here, and was not. */
#pragma once
#include "core/listen/leak_mask.h"

enum {
    MAX_LEAKS = 24,
};

struct neighbour {
    struct coupling coupling; /* Only `from` is set until a sound has matched. */
    bool has_matched;
    float evidence;
    float even_db; /* See struct leak. */
    uint64_t n_overheard;
    /* These three are about the sound that was examined last. */
    bool has_given_evidence;
    float
        ceiling_db; /* See struct leak. It is NaN unless the neighbour has leaked into the sound. */
    float weight;   /* How much of the sound the neighbour explains, against the others. */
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
};

/* Takes in the microphones that have joined the rack since the last time. */
void neighbours_update(struct neighbours *neighbours);

bool neighbour_is_proven(const struct neighbour *neighbour);

/* Compares a detected sound with every neighbour, and notes which have leaked into it. Returns
 * whether its contour is that of a proven neighbour's louder sound. */
bool neighbours_examine(struct neighbours *neighbours, const struct squeak_call *call,
                        struct span span);

/* Does the last of that for a part of the sound that was examined. */
bool neighbours_find_source(struct neighbours *neighbours, const struct squeak_call *call,
                            struct span span);

/* Lists the proven neighbours that have leaked into the sound, and returns how many. */
size_t neighbours_list_leaks(const struct neighbours *neighbours, struct leak leaks[MAX_LEAKS]);

/* Returns the one of those that explains the most. There must be one. */
struct neighbour *neighbours_main_source(struct neighbours *neighbours);
