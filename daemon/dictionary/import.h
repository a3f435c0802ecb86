/* Exported dictionaries and trained models, read from their files. */
#pragma once
#include "daemon/dictionary/dictionary_registry.h"
#include "proto/model_file.h"

/* Errors name the file. Free the result whether it succeeds or not. */
bool import_read(const char *path, struct dictionary_file *file, struct error *error);

/* Whether the dictionary can label the patches that this squeakd draws. */
bool import_check_grid(const struct dictionary *dictionary, struct error *error);

/* The cage's model, whose checksum it writes into the cage. NULL on failure. */
struct model_file *import_read_model(struct cage_config *cage, struct error *error);

/* Whether the cage's import and model, if it has them, can be used. */
bool import_check(struct cage_config *cage, struct error *error);

/* Brings a dictionary into the store, unless that version is there. NULL on failure. */
struct live_dictionary *import_file(struct dictionary_registry *registry,
                                    const struct dictionary_file *file, struct error *error);

/* The same for the cage's import. */
struct live_dictionary *import_for_cage(struct dictionary_registry *registry,
                                        const struct cage_config *cage, struct error *error);
