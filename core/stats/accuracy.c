#include "core/stats/accuracy.h"

#include "core/numbers.h"

#include <gsl/gsl_cdf.h>

enum {
    MIN_STRETCHES = 10,
    /* Errors come in bursts, and a few dense stretches can hold many calls and no burst. */
    MIN_SETTLED_STRETCHES = 30,
};
/* A burst that the sample has not met is taken to spoil this share of a stretch's calls. */
static const double burst_share = 0.4;

/* The errors of one kind: those in the sample, and what they imply for the rest. */
struct errors {
    double n_seen, n_unseen, variance;
    double unmet; /* One more burst of errors in the sample would add so many. */
};

static double errors_in(const struct checked_stretch *stretch, bool counts_missed)
{
    return counts_missed ? stretch->n_missed : stretch->n_false;
}

static struct checked_stretch sum_of(const struct stratum *stratum)
{
    struct checked_stretch sum = {0};
    for (size_t i = 0; i < stratum->n_sampled; i++) {
        sum.n_found += stratum->sample[i].n_found;
        sum.n_false += stratum->sample[i].n_false;
        sum.n_missed += stratum->sample[i].n_missed;
    }
    return sum;
}

/* Each sampled stretch stands for `weight` of the study. This is the ratio estimator, whose
 * variance comes from how far each stretch lies from the mean errors per call found. */
static void add_stratum(struct errors *errors, const struct stratum *stratum, double weight,
                        bool counts_missed)
{
    struct checked_stretch sum = sum_of(stratum);
    double n_errors = errors_in(&sum, counts_missed);
    double squares = 0, residual_squares = 0;
    for (size_t i = 0; i < stratum->n_sampled; i++) {
        const struct checked_stretch *own = &stratum->sample[i];
        double expected = sum.n_found ? n_errors * own->n_found / sum.n_found : 0;
        squares += pow(errors_in(own, counts_missed), 2);
        residual_squares += pow(errors_in(own, counts_missed) - expected, 2);
    }
    errors->n_seen += n_errors;
    errors->n_unseen += (weight - 1) * n_errors;
    /* The variance is itself estimated, so it is widened as by Student's t. */
    double n = (double)stratum->n_sampled;
    double widening = n < 3 ? 1 : n / (n - 1) * pow(gsl_cdf_tdist_Pinv(0.975, n - 1) / 1.96, 2);
    errors->variance += weight * (weight - 1) * residual_squares * widening;
    double usual_burst = fmax(1, burst_share * sum.n_found / fmax(1, n));
    errors->unmet =
        fmax(errors->unmet, (weight - 1) * fmax(usual_burst, squares / fmax(1, n_errors)));
}

/* GSL's search for a quantile converges within these shapes. */
static double gamma_quantile(double share, double mean, double variance)
{
    if (mean <= 0 || variance <= 0)
        return mean;
    double shape = clamp(mean * mean / variance, 0.5, 1e3);
    return gsl_cdf_gamma_Pinv(share, shape, 1) * mean / shape;
}

/* Errors are whole numbers, which matters when only a few stretches are left. */
static double fewest(struct errors errors)
{
    return errors.n_seen + floor(gamma_quantile(0.025, errors.n_unseen, errors.variance));
}

static double most(struct errors errors)
{
    return errors.n_seen + ceil(gamma_quantile(0.975, errors.n_unseen + errors.unmet,
                                               errors.variance + errors.unmet * errors.unmet));
}

static bool is_narrow(struct share share)
{
    return fmax(share.high - share.value, share.value - share.low) <= SETTLED_MARGIN;
}

static bool has_at_least(const struct stratum *stratum, double n_stretches)
{
    return (double)stratum->n_sampled >= fmin(n_stretches, stratum->n_stretches);
}

static double recall_of(double n_right, double n_missed)
{
    return n_missed > 0 ? n_right / (n_right + n_missed) : 1;
}

static void estimate_shares(struct accuracy *accuracy, const struct stratum strata[N_STRATA],
                            const double weights[N_STRATA], double n_found)
{
    struct errors false_calls = {0}, missed = {0};
    add_stratum(&false_calls, &strata[WITH_CALLS], weights[WITH_CALLS], false);
    for (size_t kind = 0; kind < N_STRATA; kind++)
        add_stratum(&missed, &strata[kind], weights[kind], true);
    struct share *precision = &accuracy->precision;
    *precision =
        (struct share){1 - (false_calls.n_seen + false_calls.n_unseen) / n_found,
                       fmax(0, 1 - most(false_calls) / n_found), 1 - fewest(false_calls) / n_found};
    /* Recall also rests on the number of right calls, so each limit takes the same one of that. */
    accuracy->recall =
        (struct share){recall_of(precision->value * n_found, missed.n_seen + missed.n_unseen),
                       recall_of(precision->low * n_found, most(missed)),
                       recall_of(precision->high * n_found, fewest(missed))};
}

/* The stratum whose stretches each stand for more has the larger part in the interval of recall.
 * But those with calls get every third turn while precision needs them. */
static enum stratum_kind choose_next(const struct stratum strata[N_STRATA], bool has_precision)
{
    const struct stratum *with = &strata[WITH_CALLS], *without = &strata[WITHOUT_CALLS];
    bool are_left_with = (double)with->n_sampled < with->n_stretches;
    if ((double)without->n_sampled >= without->n_stretches)
        return are_left_with ? WITH_CALLS : N_STRATA;
    bool stands_for_more = with->n_stretches * (double)without->n_sampled >=
                           without->n_stretches * (double)with->n_sampled;
    bool has_turn = !has_precision && 2 * with->n_sampled <= without->n_sampled;
    return are_left_with && (stands_for_more || has_turn) ? WITH_CALLS : WITHOUT_CALLS;
}

struct accuracy accuracy_estimate(const struct stratum strata[N_STRATA], double n_found)
{
    const struct stratum *with = &strata[WITH_CALLS], *without = &strata[WITHOUT_CALLS];
    struct accuracy accuracy = {
        .precision = {NAN, NAN, NAN}, .recall = {NAN, NAN, NAN}, .seen = sum_of(with)};
    accuracy.seen.n_missed += sum_of(without).n_missed;
    accuracy.is_known =
        accuracy.seen.n_found > 0 && has_at_least(with, MIN_STRETCHES) && has_at_least(without, 1);
    if (accuracy.is_known) {
        double weights[N_STRATA] = {
            fmax(1, n_found / accuracy.seen.n_found),
            without->n_sampled ? without->n_stretches / (double)without->n_sampled : 1};
        estimate_shares(&accuracy, strata, weights, n_found);
    }
    bool has_precision = accuracy.is_known && is_narrow(accuracy.precision) &&
                         has_at_least(with, MIN_SETTLED_STRETCHES);
    accuracy.is_settled = has_precision && is_narrow(accuracy.recall);
    accuracy.next = choose_next(strata, has_precision);
    return accuracy;
}
