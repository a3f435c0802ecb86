#include "core/stats/contrast.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <gsl/gsl_cdf.h>
#include <stdlib.h>

enum {
    N_SIDES = 2, /* These are the cells of positive weight, and those of negative weight. */
    N_ANGLES = 720,
};
/* A few units tell little of their spread, and those that miss a long tail seem both low and sure.
 * So two groups' relative variances are drawn together, as if by so many degrees of freedom. */
static const double shared_degrees = 12;
/* If one unit makes up more of a mean than this, the mean's logarithm has no useful error. */
static const double max_units_share = 0.95;

struct cell {
    double n, mean;
    size_t joined; /* It is a cell that shares units with this one, or itself. */
};

struct unit {
    size_t cell; /* It is the first one, plus 1; or 0 for a unit that does not count. */
    /* For each side: the unit's weight in it, how far it moves without the unit, and that scaled
     * so that the squares add up to its variance. */
    double weight[N_SIDES], shift[N_SIDES], error[N_SIDES];
};

struct fit {
    struct cell *cells;
    struct unit *units;
    size_t n_cells, n_units;
    double means[N_SIDES];
    double zeros[N_SIDES];  /* It is the weight of each side's values that are 0. */
    double totals[N_SIDES]; /* It is the weight of all its values. */
    bool has_errors, has_negative_value;
};

static size_t first_joined(const struct cell *cells, size_t cell)
{
    while (cells[cell].joined != cell)
        cell = cells[cell].joined;
    return cell;
}

static void add_to_unit(struct fit *fit, const struct observation *own, double weight)
{
    struct cell *cell = &fit->cells[own->cell];
    struct unit *unit = &fit->units[own->unit];
    unit->cell = unit->cell ? unit->cell : own->cell + 1;
    fit->cells[first_joined(fit->cells, own->cell)].joined =
        first_joined(fit->cells, unit->cell - 1);
    int side = weight < 0;
    double shift = fabs(weight) * (own->value - cell->mean) / fmax(1, cell->n - 1);
    unit->weight[side] += fabs(weight) / cell->n;
    unit->shift[side] += shift;
    unit->error[side] += shift * sqrt(1 - 1 / cell->n);
    fit->means[side] += fabs(weight) * own->value / cell->n;
    fit->zeros[side] += own->value == 0 ? fabs(weight) / cell->n : 0;
    fit->totals[side] += fabs(weight) / cell->n;
    fit->has_errors &= cell->n > 1;
    fit->has_negative_value |= own->value < 0;
}

static struct fit fit_cells(const struct contrast *contrast)
{
    struct fit fit = {NEW_ARRAY(struct cell, contrast->n_cells),
                      NEW_ARRAY(struct unit, contrast->n_units), contrast->n_cells,
                      contrast->n_units, .has_errors = true};
    const struct observation *observations = contrast->observations;
    for (size_t i = 0; i < contrast->n_observations; i++) {
        struct cell *cell = &fit.cells[observations[i].cell];
        cell->mean += (observations[i].value - cell->mean) / ++cell->n;
        cell->joined = observations[i].cell;
    }
    for (size_t i = 0; i < contrast->n_observations; i++)
        if (contrast->weights[observations[i].cell] != 0)
            add_to_unit(&fit, &observations[i], contrast->weights[observations[i].cell]);
    return fit;
}

struct variance {
    double value, degrees, n_units; /* The last counts unequal units as fewer. */
};

/* Cells that share no unit have variances of their own, which Satterthwaite's rule combines. The
 * errors are of one side, or of both if `side` is N_SIDES. */
static struct variance variance_of(const struct fit *fit, const double *errors, int side)
{
    struct sums {
        double variance, weight, squared_weight;
    } *sets = NEW_ARRAY(struct sums, fit->n_cells), all = {0};
    for (size_t i = 0; i < fit->n_units; i++) {
        const struct unit *unit = &fit->units[i];
        if (!unit->cell)
            continue;
        double weight = side < N_SIDES ? unit->weight[side] : unit->weight[0] + unit->weight[1];
        struct sums *both[] = {&sets[first_joined(fit->cells, unit->cell - 1)], &all};
        for (size_t k = 0; k < COUNT_OF(both); k++)
            *both[k] =
                (struct sums){both[k]->variance + errors[i] * errors[i], both[k]->weight + weight,
                              both[k]->squared_weight + weight * weight};
    }
    double unsure = 0;
    for (const struct sums *set = sets; set < sets + fit->n_cells; set++)
        if (set->variance > 0)
            unsure += set->variance * set->variance /
                      fmax(1, set->weight * set->weight / set->squared_weight - 1);
    free(sets);
    double n_units = all.weight * all.weight / all.squared_weight;
    return (struct variance){
        all.variance, unsure > 0 ? all.variance * all.variance / unsure : fmax(1, n_units - 1),
        n_units};
}

static double two_sided_p(double t, double degrees)
{
    return 2 * gsl_cdf_tdist_Q(fabs(t), degrees);
}

static double critical_t(double degrees)
{
    return gsl_cdf_tdist_Pinv(0.975, degrees);
}

static void draw_together(struct variance sides[N_SIDES])
{
    double pooled = 0;
    for (int side = 0; side < N_SIDES; side++)
        pooled += sides[side].degrees * sides[side].value * sides[side].n_units /
                  (sides[0].degrees + sides[1].degrees);
    for (struct variance *own = sides; own < sides + N_SIDES; own++)
        own->value = (own->degrees * own->value + shared_degrees * pooled / own->n_units) /
                     (own->degrees + shared_degrees);
}

/* The interval has every difference that the two logarithms' ellipse of confidence allows. So it
 * leaves out 0 just if the ratio's leaves out 1. */
static void project_ellipse(struct estimate *estimate, const double radii[N_SIDES],
                            double correlation)
{
    estimate->low = estimate->high = estimate->difference;
    for (int i = 0; i < N_ANGLES; i++) {
        double angle = 2 * M_PI * i / N_ANGLES;
        double difference = estimate->mean * exp(radii[0] * cos(angle)) -
                            estimate->other_mean * exp(radii[1] * cos(angle - acos(correlation)));
        estimate->low = fmin(estimate->low, difference);
        estimate->high = fmax(estimate->high, difference);
    }
}

/* Writes the errors of the sides' logarithms. Returns false if they have none. */
static bool find_relative_errors(const struct fit *fit, double *errors[N_SIDES])
{
    for (int side = 0; side < N_SIDES; side++)
        for (size_t i = 0; i < fit->n_units; i++) {
            const struct unit *unit = &fit->units[i];
            double share = unit->shift[side] / fit->means[side];
            if (!(share < max_units_share))
                return false;
            errors[side][i] =
                unit->error[side] / fit->means[side] * (share != 0 ? -log1p(-share) / share : 1);
        }
    /* A group that is mostly silent is no multiple of another. */
    return !fit->has_negative_value && 2 * fit->zeros[0] < fit->totals[0] - 1e-9 &&
           2 * fit->zeros[1] < fit->totals[1] - 1e-9;
}

static void estimate_ratio(const struct fit *fit, double *errors[N_SIDES], double paired_degrees,
                           struct estimate *estimate)
{
    struct variance sides[] = {variance_of(fit, errors[0], 0), variance_of(fit, errors[1], 1)};
    double covariance = 0, n_shared = 0;
    for (size_t i = 0; i < fit->n_units; i++) {
        covariance += errors[0][i] * errors[1][i];
        n_shared += fit->units[i].weight[0] > 0 && fit->units[i].weight[1] > 0;
    }
    double correlation =
        covariance != 0 ? fmax(-1, fmin(1, covariance / sqrt(sides[0].value * sides[1].value))) : 0;
    double degrees = paired_degrees;
    if (2 * n_shared <= fmin(sides[0].n_units, sides[1].n_units)) {
        draw_together(sides);
        degrees =
            pow(sides[0].value + sides[1].value, 2) /
            (pow(sides[0].value, 2) / sides[0].degrees + pow(sides[1].value, 2) / sides[1].degrees);
    }
    /* The mean of skewed values is less sure than their spread says, by a term of second order that
     * Cox gave for the log-normal. */
    double sds[N_SIDES];
    for (int side = 0; side < N_SIDES; side++)
        sds[side] =
            sqrt(sides[side].value * (1 + fmin(1, sides[side].value * sides[side].n_units) / 2));
    double sd =
        sqrt(fmax(0, sds[0] * sds[0] + sds[1] * sds[1] - 2 * correlation * sds[0] * sds[1]));
    double t = critical_t(degrees);
    estimate->degrees_of_freedom = degrees;
    estimate->ratio = estimate->mean / estimate->other_mean;
    estimate->ratio_low = estimate->ratio * exp(-t * sd);
    estimate->ratio_high = estimate->ratio * exp(t * sd);
    estimate->p = two_sided_p(log(estimate->ratio) / fmax(sd, 1e-12), degrees);
    project_ellipse(estimate, (double[]){t * sds[0], t * sds[1]}, correlation);
}

struct estimate contrast_estimate(const struct contrast *contrast, double *errors)
{
    struct fit fit = fit_cells(contrast);
    struct estimate estimate = {
        fit.means[0], fit.means[1], fit.means[0] - fit.means[1], NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    for (size_t i = 0; i < fit.n_units; i++)
        errors[i] = fit.units[i].error[0] - fit.units[i].error[1];
    struct variance variance = variance_of(&fit, errors, N_SIDES);
    double sd = sqrt(variance.value);
    double *relative[] = {NEW_ARRAY(double, fit.n_units), NEW_ARRAY(double, fit.n_units)};
    if (!fit.has_errors || sd <= 1e-12 * (fabs(fit.means[0]) + fabs(fit.means[1]))) {
        /* There is no interval. */
    } else if (contrast->compares_amounts && find_relative_errors(&fit, relative)) {
        estimate_ratio(&fit, relative, variance.degrees, &estimate);
    } else {
        estimate.degrees_of_freedom = variance.degrees;
        estimate.low = estimate.difference - critical_t(variance.degrees) * sd;
        estimate.high = estimate.difference + critical_t(variance.degrees) * sd;
        estimate.p = two_sided_p(estimate.difference / sd, variance.degrees);
    }
    free(relative[0]);
    free(relative[1]);
    free(fit.cells);
    free(fit.units);
    return estimate;
}

double contrasts_joint_p(const double *differences, const double *errors, size_t n_measures,
                         size_t n_units, double degrees_of_freedom)
{
    double distance = 0, trace = 0, squared_trace = 0;
    for (size_t a = 0; a < n_measures; a++) {
        distance += differences[a] * differences[a];
        for (size_t b = 0; b < n_measures; b++) {
            double covariance = 0;
            for (size_t unit = 0; unit < n_units; unit++)
                covariance += errors[a * n_units + unit] * errors[b * n_units + unit];
            trace += a == b ? covariance : 0;
            squared_trace += covariance * covariance;
        }
    }
    if (!(trace > 0))
        return NAN;
    double n_ways = trace * trace / squared_trace;
    return gsl_cdf_fdist_Q(distance / trace, n_ways, n_ways * degrees_of_freedom);
}

void adjust_for_false_discoveries(double *values, size_t n)
{
    size_t *order = sorted_order(values, n);
    double least = 1;
    for (size_t rank = n; rank; rank--)
        values[order[rank - 1]] = least =
            fmin(least, values[order[rank - 1]] * (double)n / (double)rank);
    free(order);
}
