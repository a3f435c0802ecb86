/* Contrasts of means, with 95% intervals that hold for few units and skewed values.
 *
 * A unit, such as an animal or a litter, is independent of the others. It has at most one value in
 * each cell of a design, and may be in any number of cells. Errors come from leaving out one unit
 * at a time (the jackknife), with Satterthwaite's degrees of freedom. For two cells that is Welch's
 * t-test, or the paired one. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

struct observation {
    size_t cell, unit;
    double value;
};

/* The contrast is the sum of the cells' means times their weights. Observations whose cell has a
 * weight of 0 do not count. */
struct contrast {
    const struct observation *observations;
    size_t n_observations;
    const double *weights;
    size_t n_cells, n_units;
    /* The positive weights make one mean of values that cannot be negative, and the negative
     * weights another. Their errors are then taken as shares of those means, as suits rates. */
    bool compares_amounts;
};

/* All but the first three are NaN if a cell has only one unit, or nothing varies. The ratio's are
 * also NaN unless amounts were compared. */
struct estimate {
    double mean, other_mean, difference;
    double low, high, degrees_of_freedom, p;
    double ratio, ratio_low, ratio_high;
};

/* Writes each unit's part in the error of the difference to `errors`. */
struct estimate contrast_estimate(const struct contrast *contrast, double *errors);

/* Tests whether one contrast is 0 in several measures at once, by the ANOVA-type statistic of
 * Brunner, Dette and Munk. `errors` has a row from contrast_estimate for each measure. */
double contrasts_joint_p(const double *differences, const double *errors, size_t n_measures,
                         size_t n_units, double degrees_of_freedom);

/* Turns p-values into q-values, by the false discovery rate of Benjamini and Hochberg. */
void adjust_for_false_discoveries(double *values, size_t n);
