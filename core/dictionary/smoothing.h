/* Gaussian blurs of a patch. A blur is a standard deviation. Released shapings rest on these. */
#pragma once
#include "core/dictionary/shaping.h"
#include "core/numbers.h"

#define ROW_BLUR_REACH 4.0F /* where a blur is truncated, in standard deviations */

/* exp(-squared / 2), within 0.35%. The factor is log2(e) / 2, and the exponent is capped at 60 to
 * stay in the range of quick_exp2. */
static inline float gaussian(float squared)
{
    return 1 / quick_exp2(60 - positive_part(60 - 0.72135F * squared));
}

/* Blurs in time and keeps SHAPED_COLUMNS columns. Each column of the patch is scaled first, unless
 * `scales` is NULL. */
void pool_columns(const struct patch *patch, const float *scales, float blur,
                  float pooled[SHAPED_COLUMNS][GRID_ROWS]);

/* Repeats the first and last rows beyond the edges. */
void blur_rows(const float *rows, float blur, float *restrict blurred);

/* The mean spectrum, blurred. */
void broad_spectrum(float pooled[SHAPED_COLUMNS][GRID_ROWS], float blur, float *spectrum);
