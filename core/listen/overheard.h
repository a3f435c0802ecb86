/* Holds overheard sounds until they can be passed on, with the call that each came from. It also
 * holds the calls that unproven neighbours explain, to take them back if those are proven. */
#pragma once
#include "core/detect/findings.h"
#include "core/listen/neighbours.h"

/* It starts as all zeros, but for the first two fields. */
struct overheard {
    struct neighbours *neighbours;
    struct findings *findings;
    struct overheard_sound *items;
    size_t n, capacity;
    uint64_t n_calls; /* The owner counts the calls that it passes on. */
};

enum overheard_kind {
    MASKED_SOUND,  /* The mask took it before the search. */
    REJECTED_CALL, /* The detector found it, and it has been retracted. */
};

/* Takes over a sound of the neighbour with this index. */
void overheard_add(struct overheard *overheard, size_t source, struct squeak_call *call,
                   enum overheard_kind kind);

/* Takes over the copy of a call that counts for now, but is undecided. */
void overheard_hold(struct overheard *overheard, const struct suspects *suspects,
                    struct squeak_call *call);

/* Passes on the sounds that are ready, or without `may_wait` all that are proven. */
void overheard_settle(struct overheard *overheard, bool may_wait);

void overheard_free(struct overheard *overheard);
