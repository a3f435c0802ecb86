/* Helpers for text that people type. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Cuts white space off both ends, in place. */
char *text_trim(char *text);

bool text_starts_with(const char *text, const char *start);

/* The list has a space before and after each of its words. */
bool text_lists_word(const char *list, const char *word);

/* Collects the known word that is nearest to a mistyped one. */
struct suggestion {
    const char *typed;
    const char *best; /* NULL while none is near enough */
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *word);

/* Mix text, or bytes, into a hash (FNV-1a). Start with 0. */
uint64_t bytes_hash(uint64_t hash, const void *data, size_t bytes);
uint64_t text_hash(uint64_t hash, const char *text);
