/* Pictures of a dictionary, from the calls that its newest version was learned from. */
#pragma once
#include "daemon/dictionary/live_dictionary.h"

struct gallery {
    const struct dictionary_identity *identity;
    struct training_set training_set; /* the caller frees it */
};

struct gallery gallery_load(struct database *database, struct live_dictionary *live);

/* Adds each type's centroid and examples, the outliers, and the family tree. */
void gallery_describe(const struct gallery *gallery, struct database *database, cJSON *reply);

/* Adds a t-SNE of some of the calls, from their subspace similarity. */
void gallery_add_tsne(const struct gallery *gallery, const struct dictionary_config *config,
                      cJSON *reply);
