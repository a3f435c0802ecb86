#include "core/dictionary/smoothing.h"

static const float column_blur_reach = 3; /* in standard deviations */

VECTORISED void pool_columns(const struct patch *patch, const float *scales, float blur,
                             float pooled[SHAPED_COLUMNS][GRID_ROWS])
{
    memset(pooled, 0, SHAPED_COLUMNS * sizeof *pooled);
    for (size_t out = 0; out < SHAPED_COLUMNS; out++) {
        float centre = ((float)out + 0.5F) * PATCH_COLUMNS / SHAPED_COLUMNS - 0.5F;
        float total = 0;
        for (size_t column = 0; column < PATCH_COLUMNS; column++) {
            float distance = ((float)column - centre) / blur;
            if (fabsf(distance) > column_blur_reach)
                continue;
            float weight = gaussian(distance * distance);
            total += weight;
            weight *= scales ? scales[column] : 1;
            for (size_t row = 0; row < GRID_ROWS; row++)
                pooled[out][row] += weight * (float)patch->cells[column][row];
        }
        for (size_t row = 0; row < GRID_ROWS; row++)
            pooled[out][row] /= total;
    }
}

VECTORISED void blur_rows(const float *rows, float blur, float *restrict blurred)
{
    int reach = (int)(ROW_BLUR_REACH * blur);
    float padded[3 * GRID_ROWS];
    for (size_t row = 0; row < GRID_ROWS; row++) {
        padded[row] = rows[0];
        padded[GRID_ROWS + row] = rows[row];
        padded[(size_t)2 * GRID_ROWS + row] = rows[GRID_ROWS - 1];
        blurred[row] = 0;
    }
    float total = 0;
    for (int offset = -reach; offset <= reach; offset++) {
        float weight = gaussian((float)(offset * offset) / (blur * blur));
        total += weight;
        for (int row = 0; row < GRID_ROWS; row++)
            blurred[row] += weight * padded[GRID_ROWS + row + offset];
    }
    for (size_t row = 0; row < GRID_ROWS; row++)
        blurred[row] /= total;
}

void broad_spectrum(float pooled[SHAPED_COLUMNS][GRID_ROWS], float blur, float *spectrum)
{
    float mean[GRID_ROWS] = {0};
    for (size_t column = 0; column < SHAPED_COLUMNS; column++)
        for (size_t row = 0; row < GRID_ROWS; row++)
            mean[row] += pooled[column][row] / SHAPED_COLUMNS;
    blur_rows(mean, blur, spectrum);
}
