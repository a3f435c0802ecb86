/* All the dictionaries of a store. They live as long as the library. Any thread may call these. */
#pragma once
#include "daemon/pipeline/lexicon.h"

struct library;

struct library *library_open(struct store *store, struct error *error);
void library_destroy(struct library *library);

/* Takes up the dictionary of this id, or makes it. */
struct lexicon *library_get(struct library *library, const struct dictionary_identity *identity,
                            struct error *error);

/* The dictionary that the cage labels with: made, or imported, if need be. One thread at a time. */
struct lexicon *library_for_cage(struct library *library, const struct cage_config *cage,
                                 struct error *error);

/* By id or name. Empty text finds the only one. */
struct lexicon *library_find(struct library *library, const char *wanted, struct refusal *refusal);

/* NULL past the last. */
struct lexicon *library_at(struct library *library, size_t index);

/* Whether the cage's import, if it has one, can be used. */
bool library_check_import(const struct cage_config *cage, struct error *error);
