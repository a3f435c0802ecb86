#include "core/text.h"

#include "core/numbers.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

enum {
    MAX_WORD_BYTES = 40,
};

/* The bytes of the space at `text`, or 0. Text that was pasted often has no-break spaces. */
static size_t space_length(const char *text)
{
    return isspace((unsigned char)*text) ? 1 : strncmp(text, "\xc2\xa0", 2) == 0 ? 2 : 0;
}

bool text_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool text_lists_word(const char *list, const char *word)
{
    char spaced[32];
    return !strchr(word, ' ') &&
           (size_t)snprintf(spaced, sizeof spaced, " %s ", word) < sizeof spaced &&
           strstr(list, spaced);
}

char *text_trim(char *text)
{
    while (space_length(text))
        text += space_length(text);
    char *end = text;
    for (char *next = text; *next; next += size_max(space_length(next), 1))
        end = space_length(next) ? end : next + 1;
    *end = '\0';
    return text;
}

/* The Levenshtein distance, without regard to case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t n = strnlen(b, MAX_WORD_BYTES);
    size_t row[MAX_WORD_BYTES + 1];
    for (size_t j = 0; j <= n; j++)
        row[j] = j;
    for (size_t i = 0; a[i] && i < MAX_WORD_BYTES; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= n; j++) {
            size_t replaced =
                diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]));
            diagonal = row[j];
            row[j] = size_min(replaced, size_min(row[j], row[j - 1]) + 1);
        }
    }
    return row[n];
}

void suggestion_consider(struct suggestion *suggestion, const char *word)
{
    size_t length = strlen(suggestion->typed);
    size_t distance = edit_distance(suggestion->typed, word);
    /* A prefix, such as a key without its unit, counts as one edit however much is missing. */
    if (length >= 3 && strncasecmp(word, suggestion->typed, length) == 0)
        distance = size_min(distance, 1);
    if (distance <= size_max(2, length / 3) && distance < length &&
        (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = word;
        suggestion->distance = distance;
    }
}

uint64_t bytes_hash(uint64_t hash, const void *data, size_t bytes)
{
    hash ^= 0xcbf29ce484222325U;
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3U;
    return hash ^ hash >> 32;
}

uint64_t text_hash(uint64_t hash, const char *text)
{
    return bytes_hash(hash, text, strlen(text));
}
