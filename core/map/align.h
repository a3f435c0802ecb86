/* Keeps each step of the map close to the last. The t-SNE objective is the same under any shift or
 * rotation, so without a rigid (Procrustes) alignment the map would drift and spin. */
#pragma once
#include "core/map/place.h"

#include <stddef.h>

/* Rotates and shifts all n places, and rotates their velocities, so that the first n_before lie as
 * close as they can to `before`. Then moves their centroid a little towards the origin. Never
 * mirrors. */
void align_places(const place *before, size_t n_before, place *places, place *velocities, size_t n);

/* Shortens the moves of all n places from `before`, and their velocities, by one factor, so that
 * the median move is at most `max_radii` times their root mean square distance from their centroid.
 */
void limit_motion(const place *before, size_t n, float max_radii, place *places, place *velocities);
