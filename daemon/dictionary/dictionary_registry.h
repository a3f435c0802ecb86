/* All the dictionaries of a store. They live as long as the library. Any thread may call these. */
#pragma once
#include "daemon/dictionary/live_dictionary.h"

struct dictionary_registry;

struct dictionary_registry *dictionary_registry_open(struct store *store, struct error *error);
void dictionary_registry_destroy(struct dictionary_registry *registry);

/* Takes up the dictionary of this id, or makes it. */
struct live_dictionary *dictionary_registry_get(struct dictionary_registry *registry,
                                                const struct dictionary_identity *identity,
                                                struct error *error);

/* The dictionary that the cage labels with: made, or imported, if need be. One thread at a time. */
struct live_dictionary *dictionary_registry_for_cage(struct dictionary_registry *registry,
                                                     const struct cage_config *cage,
                                                     struct error *error);

/* By id or name. Empty text finds the only one. */
struct live_dictionary *dictionary_registry_find(struct dictionary_registry *registry,
                                                 const char *wanted, struct refusal *refusal);

/* NULL past the last. */
struct live_dictionary *dictionary_registry_at(struct dictionary_registry *registry, size_t index);

/* Whether the cage's import, if it has one, can be used. */
bool dictionary_registry_check_import(const struct cage_config *cage, struct error *error);
