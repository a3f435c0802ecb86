/* Finds a song's motif: the run of types that covers most of it. Types are labels, with repeats of
 * one written once, and NO_LABEL after each bout. */
#pragma once
#include <stddef.h>

enum {
    MAX_MOTIF_TYPES = 24,
};

/* A run of types within the song, and how often it is sung. */
struct type_run {
    const int *types;
    size_t n_types, count;
};

/* Returns the motif and then its variants, the commonest first, for the caller to free. A variant
 * begins as the motif does, and runs until that begins again. Writes how many there are: 0 if
 * nothing recurs. */
struct type_run *motif_find(const int *song, size_t n, size_t *n_found);
