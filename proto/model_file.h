/* A trained model as one JSON document. */
#pragma once
#include "core/detect/model.h"
#include "proto/dictionary_file.h"

enum {
    MAX_MODEL_BYTES = 4 << 20,
    N_MODEL_SETTINGS = 6,
};

/* Of the section [detection]. */
extern const char *const model_setting_keys[N_MODEL_SETTINGS];

struct model_file {
    char checksum[MODEL_ID_BYTES]; /* of all the rest, and so also its name */
    enum preset preset;
    double detection[N_MODEL_SETTINGS]; /* that it was trained with */
    struct model model;
    struct dictionary_file types; /* its dictionary is NULL if it has none */
};

/* `types` is the text of a dictionary file, or NULL. The caller frees the result. */
char *model_file_write(const struct model *model, const struct cage_config *cage,
                       const char *types);

/* Checks everything, since the text may come from anywhere. NULL on failure. */
struct model_file *model_file_read(const char *text, struct error *error);
/* Fails unless the cage has its preset and its detection settings. */
bool model_file_fits(const struct model_file *file, const struct cage_config *cage,
                     struct error *error);
/* Accepts NULL. */
void model_file_destroy(struct model_file *file);
