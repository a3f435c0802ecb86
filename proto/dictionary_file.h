/* A dictionary as one JSON document: how it is stored, exported and imported. */
#pragma once
#include "core/dictionary/curation.h"
#include "core/dictionary/early_types.h"
#include "proto/message.h"

enum {
    MAX_DICTIONARY_BYTES = 16 << 20,
    MAX_VERSION_OR_LABEL = 2000000000,
    MAX_FILE_STEPS = 500,
};

/* How often one type followed another. */
struct type_step {
    int from, to;
    double count;
};

/* The user's decisions come as the edits that would make them. */
struct dictionary_file {
    struct dictionary *dictionary; /* without its changes */
    enum preset preset;
    struct edit *edits;
    size_t n_edits;
    struct type_step *steps; /* only a user's export has any */
    size_t n_steps;
    struct early_types *early; /* The same holds for these, which may be NULL. */
};

/* What only a user's export has. Either may be NULL. */
struct export_extras {
    const char *steps; /* It is a JSON list of {from, to, count}. */
    const struct early_types *early;
};

/* `curation` and `extras` may be NULL. The caller frees the text. */
char *dictionary_file_write(const struct dictionary *dictionary, enum preset preset,
                            const struct curation *curation, const struct export_extras *extras);

/* Checks everything, since the text may come from anywhere. */
bool dictionary_file_read(const char *text, struct dictionary_file *file, struct error *error);
void dictionary_file_free(struct dictionary_file *file);
