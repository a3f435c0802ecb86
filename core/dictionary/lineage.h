/* Gives newly clustered types their permanent labels, from the contingency table of the calls'
 * previous labels against their new types.
 *
 * A type keeps its label while it holds mostly the same calls. When it splits into, or merges from,
 * parts of comparable size, the old labels end and new ones begin. Otherwise one label would mean
 * different things in different weeks. */
#pragma once
#include "core/dictionary/dictionary.h"

/* Where a type has come from as a bird developed. Its parent keeps the earlier calls, and its
 * label. */
struct parting {
    int parent;    /* a type, or -1 */
    double time_s; /* 0 if it is not known */
};

/* For each call: its new type, and the previous dictionary's match (unused without one).
 * The entries of `next` are the types. One that has a label already keeps it, and takes no part.
 * Writes the others' labels, and the changes of `next`, and raises its next_label. */
void lineage_trace(const struct dictionary *previous, const struct type_match *previous_matches,
                   const int *types, size_t n_calls, const struct parting *partings,
                   struct dictionary *next);
