#include "core/vocabulary.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

/* Where it is, or would be, among the sorted. */
static size_t place_of(const struct vocabulary *vocabulary, const char *word)
{
    size_t low = 0;
    for (size_t high = vocabulary->n; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(vocabulary->words[vocabulary->sorted[middle]], word) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int vocabulary_find(const struct vocabulary *vocabulary, const char *word)
{
    size_t place = place_of(vocabulary, word);
    return place < vocabulary->n && strcmp(vocabulary->words[vocabulary->sorted[place]], word) == 0
               ? vocabulary->sorted[place]
               : -1;
}

int vocabulary_index(struct vocabulary *vocabulary, const char *word)
{
    int index = vocabulary_find(vocabulary, word);
    if (index >= 0)
        return index;
    size_t place = place_of(vocabulary, word);
    RESERVE(vocabulary->sorted, vocabulary->sorted_capacity, vocabulary->n + 1);
    memmove(vocabulary->sorted + place + 1, vocabulary->sorted + place,
            (vocabulary->n - place) * sizeof *vocabulary->sorted);
    vocabulary->sorted[place] = (int)vocabulary->n;
    RESERVE(vocabulary->words, vocabulary->capacity, vocabulary->n + 1);
    vocabulary->words[vocabulary->n] = memory_text(word);
    return (int)vocabulary->n++;
}

void vocabulary_free(struct vocabulary *vocabulary)
{
    for (size_t i = 0; i < vocabulary->n; i++)
        free(vocabulary->words[i]);
    free(vocabulary->words);
    free(vocabulary->sorted);
}
