/* A shaping turns a patch into the unit vector and the traits by which calls are compared. */
#pragma once
#include "core/dictionary/patch_line.h"

/* Stored prototypes depend on their shaping, so one that has been released never changes, as
 * tests/unit/versions.c checks. To retune one, add a member with its name and the next version. */
enum shaping {
    SHAPING_WHISTLE,   /* its line, centred on its pitch and widened, so that thin lines overlap */
    SHAPING_SONG,      /* smoothed, freed of the room's colouring, and cut off at its mean level */
    SHAPING_PLAIN,     /* the paper's: cropped and stretched to 64 x 64 cells, with no traits */
    SHAPING_WHISTLE_1, /* of its cells and not its line, with no movements */
    SHAPING_SONG_1,    /* with its colouring */
    SHAPING_PLAIN_1,   /* not cropped, and cut off at its mean level */
    N_SHAPINGS,
};

/* How dictionary files name a shaping. */
struct shaping_id {
    const char *name;
    int version;
};
extern const struct shaping_id shaping_ids[N_SHAPINGS];

/* What the vector leaves out, or tells too weakly. A difference of 1 lowers the similarity by 39%.
 * Only whistles have more than the first. */
enum trait {
    TRAIT_DURATION, /* from its logarithm */
    TRAIT_PITCH,
    TRAIT_FIRST_MOVEMENT,
    N_TRAITS = TRAIT_FIRST_MOVEMENT + N_MOVEMENTS,
};

struct traits {
    float values[N_TRAITS];
};

size_t shaping_dimensions(enum shaping shaping);

/* Writes shaping_dimensions values to `vector`. */
struct traits shape_patch(enum shaping shaping, const struct patch *patch, float *vector);

/* For two very similar calls. A thin line's patch differs at each playback, but its pitch and
 * duration hardly do. False for a shaping that is not for whistles. */
bool whistles_are_copies(enum shaping shaping, struct traits a, struct traits b);
