/* Pictures of a dictionary, from the calls that its newest version was learned from. */
#pragma once
#include "core/map/place.h"
#include "daemon/dictionary/live_dictionary.h"

struct gallery {
    const struct dictionary_identity *identity;
    struct training_set training_set; /* the caller frees it */
};

struct gallery gallery_load(struct database *database, struct live_dictionary *live);

/* Adds each type's centroid and examples, the outliers, and the family tree. */
void gallery_describe(const struct gallery *gallery, struct database *database, cJSON *reply);

/* A t-SNE of up to 1,500 calls, by call_tsne_lay_out. */
typedef void gallery_point_fn(void *user, const struct training_call *call, const place position);
void gallery_lay_out(const struct gallery *gallery, const struct learning *learning,
                     gallery_point_fn *visit, void *user);
