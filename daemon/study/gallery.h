/* Pictures of a dictionary, from the calls that its newest version was learned from. */
#pragma once
#include "daemon/pipeline/lexicon.h"

struct gallery {
    const struct dictionary_identity *identity;
    struct sample sample; /* the caller frees it */
};

struct gallery gallery_load(struct database *database, struct lexicon *lexicon);

/* Adds each type's centroid and examples, the outliers, and the family tree. */
void gallery_describe(const struct gallery *gallery, struct database *database, cJSON *reply);

/* Adds a t-SNE of some of the calls, from their subspace similarity. */
void gallery_add_landscape(const struct gallery *gallery, const struct dictionary_config *config,
                           cJSON *reply);
