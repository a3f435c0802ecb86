/* t-SNE does not care where a map lies or how it is turned, so over many steps it would drift and
 * spin. This takes that motion out. */
#pragma once
#include "core/map/place.h"

#include <stddef.h>

/* Turns all n places, and their velocities, so that the first n_before lie as close as they can to
 * `before`, and moves their middle a little towards the origin. Never mirrors. */
void align_places(const place *before, size_t n_before, place *places, place *velocities, size_t n);
