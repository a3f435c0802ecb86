/* Spreads the names of example calls through their types. A type follows a syllable as it drifts
 * (development.h), so a name reaches as far back and forward as the type does. */
#pragma once
#include "core/dictionary/curation.h"

struct named_call {
    uint64_t call;
    char name[TYPE_NAME_BYTES];
    struct patch patch;
    double time_s; /* 0 if it is not known */
};

/* For one version of a dictionary and one curation, which it borrows. It never changes once made.
 */
struct naming {
    const struct dictionary *dictionary;
    const struct curation *curation;
    struct features examples;
    struct example_type *types; /* one for each example */
    bool names_nearly_all;      /* the types that have examples hold nearly all of the calls */
};

/* `dictionary` may be NULL, and then nothing gets a name. */
struct naming naming_create(const struct dictionary *dictionary, const struct curation *curation,
                            const struct named_call *examples, size_t n_examples);
void naming_free(struct naming *naming);

/* Writes the call's match with the dictionary, and returns its name or NULL. Its patch is of the
 * dictionary's grid version. */
const char *naming_name(const struct naming *naming, const struct patch *patch, double time_s,
                        struct type_match *match);
