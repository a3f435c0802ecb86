/* A syllable as a smoothed picture, freed of what its loudness, the room and a slightly different
 * pitch do to it. Its only trait is its duration. */
#pragma once
#include "core/dictionary/shaping.h"

struct traits shape_song(const struct patch *patch, float *vector);
