/* Divides a group of whistles that has no gap in it, but is too varied to be one type. Any cut of
 * such a continuum is a convention, so the aim is one that another sample would repeat: k-means,
 * mostly on how the pitch moves. */
#pragma once
#include "core/dictionary/similarity.h"

enum {
    MAX_CONTINUUM_PARTS = 6, /* more do not repeat in samples of a few hundred calls */
};

/* Returns the number of parts. If it is over 1, writes each call's part and each part's centre; a
 * call's part is that of the most similar centre. `previous_labels` may be NULL. */
size_t continuum_divide(const struct features *calls, size_t max_parts, const int *previous_labels,
                        int *parts, struct traits centres[MAX_CONTINUUM_PARTS]);
