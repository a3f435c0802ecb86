/* A whistle as traits alone: its contour, envelope and texture. Each is a smooth function of the
 * sound, and none is a rule of the literature's shapes. Its vector is the constant 1. */
#pragma once
#include "core/dictionary/shaping.h"

enum {
    N_CONTOUR_TERMS = 5,
};

enum whistle_trait {
    /* How far the pitch moves at most: up, down, down and up again, the reverse, and in one step.
     */
    TRAIT_RISE = TRAIT_PITCH + 1,
    TRAIT_FALL,
    TRAIT_VALLEY,
    TRAIT_HILL,
    TRAIT_STEP,
    TRAIT_CONTOUR, /* the first terms of its cosine series: tilt, arch and so on */
    TRAIT_FADING = TRAIT_CONTOUR + N_CONTOUR_TERMS,
    TRAIT_HARMONICS,
    TRAIT_REST,
    TRAIT_PITCH_DEPTHS,
    TRAIT_LEVEL_DEPTHS = TRAIT_PITCH_DEPTHS + N_PITCH_BANDS,
    N_WHISTLE_TRAITS = TRAIT_LEVEL_DEPTHS + N_LEVEL_BANDS,
};

struct traits shape_whistle(const struct patch *patch, float *vector);

/* For two very similar calls. A whistle's texture differs at each playback, but its pitch and
 * duration hardly do. */
bool whistles_are_copies(const struct traits *a, const struct traits *b);
