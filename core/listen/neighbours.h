/* What one microphone knows of the others in its room: how each one's sound may arrive, and how
 * much evidence there is that it does.
 *
 * Two animals often call alike, so a likeness of pitch (copy_match.h) only raises a suspicion, with
 * a delay. From then on all the neighbour's sound is tested at that same delay (copy_fit.h). The
 * evidence adds up, as in a sequential probability ratio test, until the neighbour is proven to be
 * heard here or is a stranger again. */
#pragma once
#include "core/listen/leak_mask.h"

enum standing {
    STRANGER,
    SUSPECTED,
    PROVEN,
};

struct neighbour {
    struct leak leak; /* For a stranger, only the microphone of the coupling counts. */
    enum standing standing;
    float evidence;
    uint64_t tested_until;   /* The columns before this one have given their evidence. */
    uint64_t suspected_from; /* The first column of the sound that raised the latest suspicion. */
    uint64_t lapsed_at;      /* Sound from before this column cannot prove the neighbour again. */
    uint64_t n_overheard;
};

/* It starts as all zeros, but for the first three fields. Its owner frees the items. */
struct neighbours {
    const struct rack *rack;
    const struct microphone *microphone;
    const struct recent_sound *sound;
    struct neighbour *items;
    size_t n, capacity;
    size_t n_looked_at; /* The number of the rack's microphones that have been considered. */
    size_t next_unproven;
    bool has_overheard; /* Some neighbour's n_overheard is not 0. */
};

/* Takes in the microphones that have joined the rack since the last time. */
void neighbours_update(struct neighbours *neighbours);

/* Prepares for a spectrogram that has been reset. */
void neighbours_restart(struct neighbours *neighbours);

/* Adds the evidence of the columns up to `end`, for each neighbour that is no stranger. */
void neighbours_test(struct neighbours *neighbours, uint64_t end);

/* Withdraws the proof of a neighbour whose sound has plainly failed to arrive. Little evidence
 * restores it, since an animal may only have faced away. Returns whether it has withdrawn it. */
bool neighbour_check_absence(struct neighbour *neighbour, uint64_t column);

/* Matches the peaks of these columns with the unproven neighbours, which may raise a suspicion. One
 * that is suspected already is tested, if that is `test_columns` or more after the last time. */
void neighbours_scan(struct neighbours *neighbours, struct span span, size_t test_columns);

enum {
    MAX_SUSPECTS = 4,
};

/* The neighbours that had parts of a call louder, with the loudest match first. The call may be one
 * copy, or several that have run together. */
struct suspects {
    size_t n_points, n;
    struct suspect {
        size_t index;             /* This is the neighbour's place among the items. */
        struct coupling coupling; /* It is that of this one sound. */
        uint32_t points;          /* It has a bit for each point of the contour that it explains. */
    } items[MAX_SUSPECTS];
};

/* Finds the suspects of a call. There are none if the call holds sound that none of them had. */
struct suspects neighbours_find_suspects(struct neighbours *neighbours,
                                         const struct squeak_call *call, struct span span);

enum verdict {
    OWN_CALL,
    UNDECIDED, /* It will be a copy if more of its suspects are proven. */
    COPY,
};

/* Judges a call by what is known by now. For a copy, this writes the index of the loudest
 * suspect that is proven. */
enum verdict neighbours_judge(const struct neighbours *neighbours, const struct suspects *suspects,
                              size_t *source);
