/* The part of a dictionary's file that holds its early types. */
#pragma once
#include "core/dictionary/early_types.h"
#include "proto/fields.h"

enum {
    MAX_EARLY_VALUES = MAX_TYPES * (2 * START_STEPS + 8) + 8,
};

void json_add_early_types(cJSON *dictionary, const struct early_types *early);

/* Returns NULL if the dictionary has none, or has them in a later release's format, since they can
 * be learned again. The caller frees the result. */
struct early_types *field_early_types(struct fields *fields, const cJSON *dictionary,
                                      int next_label);
