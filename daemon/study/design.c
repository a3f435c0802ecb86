#include "daemon/study/design.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int design_side(const struct design *design, struct question question, size_t cell)
{
    const int *values = design->cells[cell].values;
    if ((question.kind == QUESTION_LEVEL && question.at != ANY_VALUE &&
         values[ALONG] != question.at) ||
        (question.kind == QUESTION_WITHIN && values[1] != question.at) ||
        (question.kind == QUESTION_INTERACTION && values[1] != question.at && values[1] != 0))
        return -1;
    if (question.value == ANY_VALUE || values[question.key] == question.value)
        return 0;
    return values[question.key] == question.reference ? 1 : -1;
}

/* If most units of the smaller side are on both, as with light and dark or with littermates, each
 * is compared with itself and the rest are left out. A few animals on both sides are more likely a
 * slip in the keys, which must not decide the comparison. */
static void choose_units(const struct design *design, struct question question,
                         struct design_values values, struct comparison *comparison)
{
    enum {
        BOTH = 3
    };
    unsigned char *sides = NEW_ARRAY(unsigned char, design->n_units);
    for (size_t i = 0; i < values.n; i++) {
        int side = design_side(design, question, values.observations[i].cell);
        sides[values.observations[i].unit] |= side < 0 ? 0 : 1 << side;
    }
    size_t counts[BOTH + 1] = {0};
    for (size_t unit = 0; unit < design->n_units; unit++)
        counts[sides[unit]]++;
    comparison->is_paired = counts[BOTH] > (counts[1] < counts[2] ? counts[1] : counts[2]);
    for (size_t i = 0; i < values.n; i++) {
        struct observation own = values.observations[i];
        bool is_on_both = sides[own.unit] == BOTH;
        comparison->is_left_out[own.unit] =
            is_on_both && !comparison->is_paired && !design->has_blocks;
        if (design_side(design, question, own.cell) >= 0 && !comparison->is_left_out[own.unit] &&
            (is_on_both || !comparison->is_paired))
            comparison->used.observations[comparison->used.n++] = own;
    }
    free(sides);
}

/* These two cells differ only in the question's key. */
struct cell_pair {
    size_t cells[2];
    size_t n_units; /* It is that of the smaller. */
};

static bool agree(const struct design_cell *a, const struct design_cell *b, int but_for,
                  int and_for)
{
    for (int key = 0; key < N_DESIGN_KEYS; key++)
        if (key != but_for && key != and_for && a->values[key] != b->values[key])
            return false;
    return true;
}

/* A cell with one unit would leave the whole contrast without an interval, so such pairs are used
 * only if there are no others. */
static size_t find_pairs(const struct design *design, struct question question,
                         struct design_values used, struct cell_pair *pairs)
{
    size_t *counts = NEW_ARRAY(size_t, design->n_cells);
    size_t *filled = NEW_ARRAY(size_t, used.n);
    size_t n_filled = 0, n = 0, n_sound = 0;
    for (size_t i = 0; i < used.n; i++)
        if (!counts[used.observations[i].cell]++)
            filled[n_filled++] = used.observations[i].cell;
    for (const size_t *a = filled; a < filled + n_filled; a++)
        for (const size_t *b = filled; !design_side(design, question, *a) && b < filled + n_filled;
             b++)
            if (question.value == ANY_VALUE
                    ? a == b
                    : design_side(design, question, *b) == 1 &&
                          agree(&design->cells[*a], &design->cells[*b], question.key, question.key))
                pairs[n++] =
                    (struct cell_pair){{*a, *b}, counts[*a] < counts[*b] ? counts[*a] : counts[*b]};
    for (size_t i = 0; i < n; i++)
        if (pairs[i].n_units > 1)
            pairs[n_sound++] = pairs[i];
    free(filled);
    free(counts);
    return n_sound ? n_sound : n;
}

/* Returns the pair's weight in a least-squares slope, or in a parabola's height above its ends,
 * over the pairs that differ from it only in level. It is 0 if those are too few. `n_levels` counts
 * them.
 */
static double polynomial_weight(const struct design *design, struct question question,
                                const struct cell_pair *pairs, size_t n, size_t index,
                                double *n_levels)
{
    const struct design_cell *own = &design->cells[pairs[index].cells[0]];
    double *levels = NEW_ARRAY(double, n);
    size_t count = 0;
    double mean = 0, least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < n; i++) {
        const struct design_cell *other = &design->cells[pairs[i].cells[0]];
        if (!agree(own, other, ALONG, ALONG))
            continue;
        levels[count++] = other->level;
        mean += (other->level - mean) / (double)count;
        least = fmin(least, other->level);
        most = fmax(most, other->level);
    }
    double moments[5] = {0};
    for (size_t i = 0; i < count; i++)
        for (int power = 0; power <= 4; power++)
            moments[power] += pow(levels[i] - mean, power);
    free(levels);
    *n_levels = moments[0];
    double x = own->level - mean;
    if (question.kind == QUESTION_TREND)
        return moments[2] > 0 ? x / moments[2] : 0;
    /* This is the square of x, less its part that a straight line explains. */
    double square = x * x - x * moments[3] / moments[2] - moments[2] / moments[0];
    double norm =
        moments[4] - moments[3] * moments[3] / moments[2] - moments[2] * moments[2] / moments[0];
    return norm > 1e-9 * moments[4] ? -square / norm * pow((most - least) / 2, 2) : 0;
}

/* Writes a weight for each pair. Returns false if they cannot answer the question. */
static bool weigh_pairs(const struct design *design, struct question question,
                        const struct cell_pair *pairs, size_t n, double *weights)
{
    bool is_polynomial = question.kind == QUESTION_TREND || question.kind == QUESTION_BEND;
    double totals[2] = {0}; /* The second is for the reference of an interaction. */
    for (size_t i = 0; i < n; i++) {
        double n_levels = 1;
        weights[i] =
            is_polynomial ? polynomial_weight(design, question, pairs, n, i, &n_levels) : 1;
        bool is_reference = question.kind == QUESTION_INTERACTION &&
                            design->cells[pairs[i].cells[0]].values[1] == 0;
        bool has_enough = !is_polynomial || n_levels >= (question.kind == QUESTION_BEND ? 3 : 2);
        totals[is_reference] += has_enough ? 1 / n_levels : 0;
        weights[i] *= is_reference ? -1 : 1;
    }
    bool has_weight = false;
    for (size_t i = 0; i < n; i++) {
        weights[i] /= totals[question.kind == QUESTION_INTERACTION && weights[i] < 0];
        has_weight |= weights[i] != 0;
    }
    return has_weight && totals[0] > 0 && (question.kind != QUESTION_INTERACTION || totals[1] > 0);
}

bool design_compare(const struct design *design, struct question question,
                    struct design_values values, struct comparison *comparison)
{
    *comparison = (struct comparison){.used = {NEW_ARRAY(struct observation, values.n)},
                                      .weights = NEW_ARRAY(double, design->n_cells),
                                      .is_left_out = NEW_ARRAY(bool, design->n_units)};
    choose_units(design, question, values, comparison);
    struct cell_pair *pairs = NEW_ARRAY(struct cell_pair, comparison->used.n);
    size_t n = find_pairs(design, question, comparison->used, pairs);
    double *weights = NEW_ARRAY(double, n);
    bool is_answered = weigh_pairs(design, question, pairs, n, weights);
    for (size_t i = 0; i < n; i++) {
        comparison->weights[pairs[i].cells[1]] = -weights[i];
        comparison->weights[pairs[i].cells[0]] = weights[i];
    }
    free(weights);
    free(pairs);
    return is_answered;
}

void comparison_free(struct comparison *comparison)
{
    free(comparison->used.observations);
    free(comparison->weights);
    free(comparison->is_left_out);
}
