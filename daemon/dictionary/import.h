/* Exported dictionaries, read from their files. */
#pragma once
#include "daemon/dictionary/dictionary_registry.h"
#include "proto/dictionary_file.h"

/* Errors name the file. Free the result whether it succeeds or not. */
bool import_read(const char *path, struct dictionary_file *file, struct error *error);

/* Whether the dictionary can label the patches that this squeakd draws. */
bool import_check_grid(const struct dictionary *dictionary, struct error *error);

/* Whether the cage's import, if it has one, can be used. */
bool import_check(const struct cage_config *cage, struct error *error);

/* Brings the cage's import into the store, unless that version is there. NULL on failure. */
struct live_dictionary *import_for_cage(struct dictionary_registry *registry,
                                        const struct cage_config *cage, struct error *error);
