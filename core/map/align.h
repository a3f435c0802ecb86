/* Rigid (Procrustes) alignment of each step of the map with the last. The t-SNE objective is the
 * same under any shift or rotation, so without this the map would drift and spin. */
#pragma once
#include "core/map/place.h"

#include <stddef.h>

/* Rotates and shifts all n places, and rotates their velocities, so that the first n_before lie as
 * close as they can to `before`. Then moves their centroid a little towards the origin. Never
 * mirrors. */
void align_places(const place *before, size_t n_before, place *places, place *velocities, size_t n);
