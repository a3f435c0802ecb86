/* Gives newly clustered types their permanent labels, by where the previous version's calls went.
 *
 * A type keeps its label while it stays mostly the same calls. When it divides, or unites with
 * another, into parts of comparable size, the meaning has changed: the old labels end and new ones
 * begin. */
#pragma once
#include "core/dictionary/dictionary.h"

/* For each call: its new type, and the previous dictionary's verdict (unused without one).
 * Writes each type's label, and the changes and next_label of `next`. */
void lineage_trace(const struct dictionary *previous, const struct verdict *earlier,
                   const int *types, size_t n_calls, size_t n_types, int *labels,
                   struct dictionary *next);
