#include "core/dictionary/patch_line.h"

#include "core/numbers.h"

enum {
    RIDGE_REACH_ROWS = 2,
    MEDIAN_COLUMNS = 5,
};

/* Of the loudest column, in dB. Fainter ones would be lost in another recording of the call. */
static const float min_column_share = 0.35F;

/* The centre of the ridge, weighted by squared level. */
static float ridge_row(const uint8_t *cells, size_t peak)
{
    float mass = 0;
    float moment = 0;
    for (size_t row = size_less(peak, RIDGE_REACH_ROWS);
         row < size_min(GRID_ROWS, peak + RIDGE_REACH_ROWS + 1); row++) {
        float weight = (float)(cells[row] * cells[row]);
        mass += weight;
        moment += weight * (float)row;
    }
    return moment / mass;
}

/* Of the columns that are not silent. Returns how many. */
VECTORISED static size_t trace(const struct patch *patch, struct note_point *points)
{
    size_t peaks[PATCH_COLUMNS] = {0};
    float loudest = 0;
    for (size_t column = 0; column < PATCH_COLUMNS; column++) {
        const uint8_t *cells = patch->cells[column];
        /* The row is in the low bits, so that one maximum finds the first loudest. */
        int16_t top = 0;
        for (int row = 0; row < GRID_ROWS; row++) {
            int16_t key = (int16_t)(cells[row] * GRID_ROWS + GRID_ROWS - 1 - row);
            top = (int16_t)(key > top ? key : top);
        }
        peaks[column] = (size_t)(GRID_ROWS - 1 - top % GRID_ROWS);
        loudest = larger(loudest, cells[peaks[column]]);
    }
    size_t n = 0;
    for (size_t column = 0; column < PATCH_COLUMNS; column++)
        if ((float)patch->cells[column][peaks[column]] > min_column_share * loudest)
            points[n++] = (struct note_point){
                column, LINE_ROW_HZ * ridge_row(patch->cells[column], peaks[column])};
    return n;
}

struct patch_line patch_line_of(const struct patch *patch)
{
    struct patch_line line = {0};
    struct note_point *points = line.points;
    size_t n = line.n_points = trace(patch, points);
    legs_smooth(points, n, MEDIAN_COLUMNS);
    for (size_t column = 0, next = 0; n && column < PATCH_COLUMNS; column++) {
        next += points[next].column < column && next + 1 < n;
        struct note_point from = points[size_less(next, 1)];
        struct note_point to = points[next];
        float share = next && column < to.column
                          ? (float)(column - from.column) / (float)(to.column - from.column)
                          : 1;
        line.rows[column] = (from.pitch_hz + share * (to.pitch_hz - from.pitch_hz)) / LINE_ROW_HZ;
    }
    return line;
}
