#include "core/vocabulary.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

int vocabulary_find(const struct vocabulary *vocabulary, const char *word)
{
    /* From the end, since a word mostly repeats the last. */
    for (size_t i = vocabulary->n; i--;)
        if (strcmp(vocabulary->words[i], word) == 0)
            return (int)i;
    return -1;
}

int vocabulary_index(struct vocabulary *vocabulary, const char *word)
{
    int index = vocabulary_find(vocabulary, word);
    if (index >= 0)
        return index;
    RESERVE(vocabulary->words, vocabulary->capacity, vocabulary->n + 1);
    vocabulary->words[vocabulary->n] = memory_text(word);
    return (int)vocabulary->n++;
}

void vocabulary_free(struct vocabulary *vocabulary)
{
    for (size_t i = 0; i < vocabulary->n; i++)
        free(vocabulary->words[i]);
    free(vocabulary->words);
}
