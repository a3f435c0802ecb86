/* The vectors in which the map finds a slice's neighbours. They come from the sound alone, never
 * from a call's type or shape. */
#pragma once
#include "core/map/point.h"

enum {
    MAP_FEATURES = 96,
};

/* The features of Deny et al.: the slice's spectrum, and its time since the onset. `thin_ridges`
 * blurs the spectrum, without which whistles a few kHz apart would not overlap at all. */
void slice_features_plain(const struct map_point *point, bool thin_ridges,
                          float features[MAP_FEATURES]);

/* Features for n > 0 successive slices that end a call. Each has its own sound, its share of the
 * way through the call, and a summary of the whole call. Without the summary, like slices of unlike
 * calls would be neighbours, and the calls' trajectories would cross and break. */
void slice_features_of_whistle(const struct map_point *points, size_t n,
                               float (*features)[MAP_FEATURES]);
void slice_features_of_syllable(const struct map_point *points, size_t n,
                                float (*features)[MAP_FEATURES]);
