/* A shaping turns a patch into the unit vector and the traits by which calls are compared. */
#pragma once
#include "core/measure/patch.h"

/* Stored prototypes depend on their shaping, so one that has been released never changes, as
 * tests/unit/versions.c checks. To retune one, add a member with its name and the next version. */
enum shaping {
    SHAPING_WHISTLE, /* whistle_shaping.h */
    SHAPING_SONG,    /* song_shaping.h */
    SHAPING_PLAIN,   /* paper_patch.h */
    /* These are in earlier_shapings.h. */
    SHAPING_WHISTLE_1,
    SHAPING_SONG_1,
    SHAPING_PLAIN_1,
    SHAPING_WHISTLE_2,
    SHAPING_SONG_2,
    N_SHAPINGS,
};

enum {
    SHAPED_COLUMNS = 16,
    MAX_TRAITS = 22,
    /* Every shaping that has traits begins with these, and the rest are its own. */
    TRAIT_DURATION = 0,
    TRAIT_PITCH = 1,
};

/* What the vector leaves out, or tells too weakly. A difference of 1 lowers the similarity by 39%.
 * Those that a shaping does not use are 0. */
struct traits {
    float values[MAX_TRAITS];
};

struct shaping_kind {
    const char *name; /* with the version, as dictionary files have it */
    int version;
    size_t dimensions, n_traits;
    struct traits (*shape)(const struct patch *patch, float *vector); /* not yet of unit length */
    bool squares_cosine; /* since its vectors all overlap, and would leave little of the scale */
};
extern const struct shaping_kind shapings[N_SHAPINGS];

/* Writes the shaping's dimensions to `vector`. */
struct traits shape_patch(enum shaping shaping, const struct patch *patch, float *vector);

/* An embedding puts the vector and the traits in one. The squared distance between two is then
 * about -2 times the logarithm of the calls' similarity. A patch of another grid version gets NaNs.
 */
size_t shaping_embedding_size(enum shaping shaping);
void shaping_embed(enum shaping shaping, const struct patch *patch, float *embedding);
