#include "core/dictionary/whistle_shaping.h"

#include "core/dictionary/patch_line.h"
#include "core/numbers.h"

#include <assert.h>

static_assert((int)N_WHISTLE_TRAITS <= (int)MAX_TRAITS, "the traits fit");

/* A width is the difference that changes a trait by 1. */
static const float pitch_width_hz = 15000;
static const float log_duration_width = 1;
static const float fading_width_db = 4.5F;
static const float harmonics_width_percent = 20;
static const float rest_width_percent = 25;

/* Movements and depths matter in proportion, but not while they are within a call's usual wobble.
 * A knee is the size at which the one gives way to the other. */
static const float movement_knee_hz = 2500;
static const float step_knee_hz = 10000;
static const float contour_knee_hz = 3000;
static const float pitch_depth_knee_hz = 400;
static const float level_depth_knee_db = 1;
static const float contour_exponent = 0.7F; /* 1 would keep only the direction of a large contour */

static const float movement_weight = 0.8F;
static const float hill_weight = 0.55F; /* since a rise and a fall say much of it */
static const float step_weight = 1;
static const float contour_weight = 1.3F;
static const float depth_weight = 1.3F;

static const float max_copy_pitch_hz = 200;
static const float max_copy_log_duration = 0.03F;

static float saturate(float rows, float knee_hz)
{
    float size = rows * LINE_ROW_HZ / knee_hz;
    return size * size / (1 + size * size);
}

static void describe_movements(const float *rows, float *traits)
{
    float low = rows[0], high = rows[0];
    float rise = 0, fall = 0, valley = 0, hill = 0, step = 0;
    float later_lows[PATCH_COLUMNS], later_highs[PATCH_COLUMNS];
    for (size_t i = PATCH_COLUMNS; i--;) {
        bool is_last = i == PATCH_COLUMNS - 1;
        later_lows[i] = is_last ? rows[i] : smaller(rows[i], later_lows[i + 1]);
        later_highs[i] = is_last ? rows[i] : larger(rows[i], later_highs[i + 1]);
    }
    for (size_t i = 1; i < PATCH_COLUMNS; i++) {
        low = smaller(low, rows[i]);
        high = larger(high, rows[i]);
        rise = larger(rise, rows[i] - low);
        fall = larger(fall, high - rows[i]);
        valley = larger(valley, smaller(high, later_highs[i]) - rows[i]);
        hill = larger(hill, rows[i] - larger(low, later_lows[i]));
        step = larger(step, fabsf(rows[i] - rows[i - 1]));
    }
    traits[TRAIT_RISE] = movement_weight * saturate(rise, movement_knee_hz);
    traits[TRAIT_FALL] = movement_weight * saturate(fall, movement_knee_hz);
    traits[TRAIT_VALLEY] = movement_weight * saturate(valley, movement_knee_hz);
    traits[TRAIT_HILL] = hill_weight * saturate(hill, movement_knee_hz);
    traits[TRAIT_STEP] = step_weight * saturate(step, step_knee_hz);
}

/* Terms 1 to n_terms of the cosine series (DCT-II), each as a root mean square with its sign. */
static void cosine_terms(const float *values, size_t n_terms, float *terms)
{
    for (size_t term = 0; term < n_terms; term++) {
        /* Each cosine follows from the two before it, by Chebyshev's recurrence. */
        double step = M_PI * (double)(term + 1) / PATCH_COLUMNS;
        double factor = 2 * cos(step), now = cos(step / 2), before = now, sum = 0;
        for (size_t column = 0; column < PATCH_COLUMNS; column++) {
            sum += now * values[column];
            double next = factor * now - before;
            before = now;
            now = next;
        }
        terms[term] = (float)(M_SQRT2 * sum / PATCH_COLUMNS);
    }
}

static void describe_contour(const float *rows, float *terms)
{
    cosine_terms(rows, N_CONTOUR_TERMS, terms);
    float per_row = LINE_ROW_HZ / contour_knee_hz;
    float squared_size = per_row * per_row * vector_dot(terms, terms, N_CONTOUR_TERMS);
    float scale = contour_weight * per_row * powf(1 + squared_size, -contour_exponent / 2);
    for (size_t term = 0; term < N_CONTOUR_TERMS; term++)
        terms[term] *= scale;
}

/* How much louder the call begins than it ends. A silence has the level of the sound before it. */
static float fading_db(const struct patch *patch, const struct patch_line *line)
{
    float levels_db[PATCH_COLUMNS] = {0};
    for (size_t column = 0, point = 0; line->n_points && column < PATCH_COLUMNS; column++) {
        point += point + 1 < line->n_points && line->points[point + 1].column == column;
        const uint8_t *cells = patch->cells[line->points[point].column];
        uint8_t loudest = 0;
        for (size_t row = 0; row < GRID_ROWS; row++)
            loudest = cells[row] > loudest ? cells[row] : loudest;
        levels_db[column] = PATCH_STEP_DB * (float)loudest;
    }
    float term;
    cosine_terms(levels_db, 1, &term);
    return term;
}

static void describe_texture(const struct texture *texture, float *traits)
{
    traits[TRAIT_HARMONICS] = (float)texture->harmonics_percent / harmonics_width_percent;
    traits[TRAIT_REST] = (float)texture->rest_percent / rest_width_percent;
    for (size_t band = 0; band < N_PITCH_BANDS; band++)
        traits[TRAIT_PITCH_DEPTHS + band] =
            depth_weight *
            log1pf((float)texture->pitch_depths[band] * PITCH_DEPTH_STEP_HZ / pitch_depth_knee_hz);
    /* Echo and noise make any call's level flicker a little, so this starts more slowly. */
    for (size_t band = 0; band < N_LEVEL_BANDS; band++)
        traits[TRAIT_LEVEL_DEPTHS + band] =
            depth_weight * logf(hypotf(1, (float)texture->level_depths[band] * LEVEL_DEPTH_STEP_DB /
                                              level_depth_knee_db));
}

struct traits shape_whistle(const struct patch *patch, float *vector)
{
    struct patch_line line = patch_line_of(patch);
    struct traits traits = {0};
    traits.values[TRAIT_DURATION] = logf(patch->duration_ms) / log_duration_width;
    traits.values[TRAIT_PITCH] =
        vector_sum(line.rows, PATCH_COLUMNS) / PATCH_COLUMNS * LINE_ROW_HZ / pitch_width_hz;
    describe_movements(line.rows, traits.values);
    describe_contour(line.rows, traits.values + TRAIT_CONTOUR);
    traits.values[TRAIT_FADING] = fading_db(patch, &line) / fading_width_db;
    describe_texture(&patch->texture, traits.values);
    vector[0] = 1;
    return traits;
}

bool whistles_are_copies(const struct traits *a, const struct traits *b)
{
    return fabsf(a->values[TRAIT_PITCH] - b->values[TRAIT_PITCH]) * pitch_width_hz <
               max_copy_pitch_hz &&
           fabsf(a->values[TRAIT_DURATION] - b->values[TRAIT_DURATION]) * log_duration_width <
               max_copy_log_duration;
}
