#include "core/dictionary/patch_line.h"

#include "core/numbers.h"
#include "core/signal/legs.h"

enum {
    RIDGE_REACH_ROWS = 2,
    MEDIAN_COLUMNS = 5,
    N_LIMITS = 5,
};

/* These belong to a shaping, and so are not settings. The limits are those usual in papers. */
static const float row_hz = 1500; /* of the presets for adult rodents */
static const double change_hz = 5000;
static const double jump_hz = 8000;
/* Limits are tried over this share to either side, so that calls that are alike stay similar. */
static const double limit_spread = 0.1;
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
                column, row_hz * ridge_row(patch->cells[column], peaks[column])};
    return n;
}

static void find_movements(const struct note_point *points, size_t n, float *movements)
{
    float largest_step_hz = 0;

    for (size_t i = 1; i < n; i++)
        largest_step_hz =
            larger(largest_step_hz, fabsf(points[i].pitch_hz - points[i - 1].pitch_hz));
    for (int limit = 0; limit < N_LIMITS; limit++) {
        double factor = 1 + limit_spread * (2.0 * limit / (N_LIMITS - 1) - 1);
        struct legs legs = legs_find(points, n, factor * change_hz, 0);
        const bool makes[N_MOVEMENTS] = {
            [MOVEMENT_RISES] = legs.n > !legs.first_rises,
            [MOVEMENT_FALLS] = legs.n > legs.first_rises,
            [MOVEMENT_TURNS_UP] = legs.n > 1U + legs.first_rises,
            [MOVEMENT_JUMPS] = largest_step_hz > factor * jump_hz,
        };
        for (size_t movement = 0; movement < N_MOVEMENTS; movement++)
            movements[movement] += (float)makes[movement] / N_LIMITS;
    }
}

struct patch_line patch_line_of(const struct patch *patch)
{
    struct note_point points[PATCH_COLUMNS];
    size_t n = trace(patch, points);
    legs_smooth(points, n, MEDIAN_COLUMNS);
    struct patch_line line = {0};
    for (size_t column = 0, next = 0; n && column < PATCH_COLUMNS; column++) {
        next += points[next].column < column && next + 1 < n;
        struct note_point from = points[size_less(next, 1)];
        struct note_point to = points[next];
        float share = next && column < to.column
                          ? (float)(column - from.column) / (float)(to.column - from.column)
                          : 1;
        line.rows[column] = (from.pitch_hz + share * (to.pitch_hz - from.pitch_hz)) / row_hz;
    }
    find_movements(points, n, line.movements);
    return line;
}
