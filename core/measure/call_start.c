#include "core/measure/call_start.h"

const float start_edges_ms[START_STEPS + 1] = {0,  3,  6,  9,  12, 15, 18,  21,  24,  27,  30, 36,
                                               42, 48, 57, 67, 77, 97, 117, 147, 177, 217, 267};

VECTORISED void start_add_step(struct squeak_start *start, const struct picture *picture,
                               double from_ms, double column_ms)
{
    double first = (start_edges_ms[start->n_steps] - from_ms) / column_ms;
    double end = (start_edges_ms[start->n_steps + 1] - from_ms) / column_ms;
    float *cells = start->cells[start->n_steps++];
    memset(cells, 0, sizeof *start->cells);
    for (long column = lround(floor(first)); (double)column < end; column++) {
        float weight =
            (float)((fmin((double)column + 1, end) - fmax((double)column, first)) / (end - first));
        const float *from =
            picture->columns[(size_t)clamp((double)column, 0, (double)picture->n_columns - 1)];
        for (size_t row = 0; row < GRID_ROWS; row++)
            cells[row] += weight * positive_part(from[row]);
    }
}

struct squeak_start start_of_patch(const struct patch *patch, double late_ms)
{
    float columns[PATCH_COLUMNS][GRID_ROWS];
    struct picture picture = patch_to_picture(patch, columns);
    struct squeak_start start = {0};
    while (start.n_steps < START_STEPS &&
           start_edges_ms[start.n_steps + 1] + late_ms <= patch->duration_ms)
        start_add_step(&start, &picture, -late_ms, patch->duration_ms / PATCH_COLUMNS);
    return start;
}
