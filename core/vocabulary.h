/* Numbers distinct texts, in order of first appearance. */
#pragma once
#include <stddef.h>

/* Starts as all zeros. */
struct vocabulary {
    char **words;
    int *sorted; /* their numbers, in the order of the alphabet */
    size_t n, capacity, sorted_capacity;
};

/* Negative if it is not there. */
int vocabulary_find(const struct vocabulary *vocabulary, const char *word);
/* Adds it if it is not there. */
int vocabulary_index(struct vocabulary *vocabulary, const char *word);
void vocabulary_free(struct vocabulary *vocabulary);
