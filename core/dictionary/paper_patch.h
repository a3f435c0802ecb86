/* A patch prepared as Wang et al. (ICASSP 2020) prepare theirs, by the steps of their published
 * code (github.com/usc-sail/mupet-subspace-clustering). The call is cropped to the bands that it
 * uses and stretched to fill the square, so its pitch and bandwidth are lost, and only its form is
 * compared.
 *
 * This is version 2 of the shaping "plain", and so must never change (shaping.h). */
#pragma once
#include "core/measure/patch.h"

/* Writes PATCH_CELLS values in dB, column by column. None is negative, and all are 0 for an
 * empty patch. */
void paper_patch_prepare(const struct patch *patch, float *vector);
