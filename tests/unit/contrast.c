#include "core/stats/contrast.h"
#include "core/memory.h"
#include "core/random.h"
#include "tests/support/check.h"

enum {
    N_STUDIES = 5000,
    MAX_ANIMALS = 12,
    N_SHARES = 10,
};

enum litters {
    NO_LITTERS,
    LITTERS_OF_ONE_GROUP,
    LITTERS_OF_BOTH,
    N_KINDS_OF_LITTERS,
};

struct scenario {
    enum litters litters;
    size_t n_animals;    /* It is that of each group. */
    double ratio, sigma; /* The second is the animals' standard deviation on a log scale. */
};

static const double weights[] = {1, -1};

static double log_normal(struct random *random, double sigma)
{
    return exp(sigma * random_normal(random) - sigma * sigma / 2);
}

static double poisson(struct random *random, double mean)
{
    size_t count = 0;
    for (double sum = random_exponential(random, 1); sum < mean; count++)
        sum += random_exponential(random, 1);
    return (double)count;
}

/* The second group's animals make 20 calls on average. Each litter gives its animals' mean. */
static bool covers_the_truth(struct scenario scenario, struct random *random)
{
    static const size_t animals_per_unit[] = {1, 3, 2};
    size_t size = animals_per_unit[scenario.litters];
    size_t n = (scenario.n_animals + size - 1) / size;
    struct observation observations[2 * MAX_ANIMALS];
    for (size_t unit = 0; unit < n; unit++) {
        size_t n_pups = (scenario.n_animals + n - 1 - unit) / n;
        double litter = 1;
        for (size_t cell = 0; cell < 2; cell++) {
            bool is_shared = cell && scenario.litters == LITTERS_OF_BOTH;
            if (scenario.litters != NO_LITTERS && !is_shared)
                litter = log_normal(random, 0.4);
            double mean = 20 * litter * (cell ? 1 : scenario.ratio), sum = 0;
            for (size_t pup = 0; pup < n_pups; pup++)
                sum += poisson(random, mean * log_normal(random, scenario.sigma));
            observations[2 * unit + cell] =
                (struct observation){cell, unit + (is_shared ? 0 : cell * n), sum / (double)n_pups};
        }
    }
    double errors[2 * MAX_ANIMALS], truth = 20 * (scenario.ratio - 1);
    struct estimate estimate =
        contrast_estimate(&(struct contrast){observations, 2 * n, weights, 2, 2 * n, true}, errors);
    return estimate.low <= truth && truth <= estimate.high;
}

TEST(intervals_cover_the_truth_with_few_animals_litters_and_skewed_counts)
{
    static const size_t sizes[] = {5, 8, 12};
    struct random random = {31};
    bool holds = true;
    for (enum litters litters = 0; litters < N_KINDS_OF_LITTERS; litters++)
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            print_message("litters %d, %2zu animals:", litters, sizes[i]);
            for (int kind = 0; kind < 4; kind++) {
                struct scenario scenario = {litters, sizes[i], kind % 2 ? 2 : 1,
                                            kind < 2 ? 0.4 : 0.8};
                double percent = 0;
                for (int study = 0; study < N_STUDIES; study++)
                    percent += covers_the_truth(scenario, &random) * 100.0 / N_STUDIES;
                print_message(" %.1f", percent);
                holds &= percent >= 93 && percent <= 97;
            }
            print_message("\n");
        }
    assert_true(holds);
}

/* Each animal has shares of its own. The first group's first share is raised by the factor. */
static double repertoire_p(size_t n_animals, double factor, struct random *random)
{
    struct observation shares[N_SHARES][2 * MAX_ANIMALS];
    size_t n = 2 * n_animals;
    for (size_t animal = 0; animal < n; animal++) {
        double counts[N_SHARES], total = 0;
        for (size_t i = 0; i < N_SHARES; i++)
            total += counts[i] = poisson(random, 30 / (double)(i + 1) * log_normal(random, 0.4) *
                                                     (!i && animal < n_animals ? factor : 1));
        for (size_t i = 0; i < N_SHARES; i++)
            shares[i][animal] = (struct observation){animal / n_animals, animal, counts[i] / total};
    }
    double differences[N_SHARES], errors[N_SHARES * 2 * MAX_ANIMALS], degrees = 0;
    size_t n_used = 0;
    for (size_t i = 0; i < N_SHARES; i++) {
        struct estimate estimate = contrast_estimate(
            &(struct contrast){shares[i], n, weights, 2, n, true}, errors + n_used * n);
        if (isnan(estimate.p))
            continue;
        differences[n_used++] = estimate.difference;
        degrees += estimate.degrees_of_freedom;
    }
    return contrasts_joint_p(differences, errors, n_used, n, degrees / (double)n_used);
}

static double percent_found(size_t n_animals, double factor, int n_studies)
{
    struct random random = {32};
    double percent = 0;
    for (int study = 0; study < n_studies; study++)
        percent += (repertoire_p(n_animals, factor, &random) < 0.05) * 100.0 / n_studies;
    print_message("%zu animals, a factor of %g: %.1f%%\n", n_animals, factor, percent);
    return percent;
}

TEST(the_test_of_a_repertoire_keeps_its_level_and_finds_a_change)
{
    assert_in_range(lround(percent_found(5, 1, 1000)), 3, 7);
    assert_in_range(lround(percent_found(12, 1, 1000)), 3, 7);
    assert_true(percent_found(12, 2, 200) > 80);
}

TEST(a_group_that_is_mostly_silent_gets_welchs_test)
{
    const double rates[] = {36, 36, 24, 36, 0, 12, 0, 12};
    struct observation observations[COUNT_OF(rates)];
    for (size_t i = 0; i < COUNT_OF(rates); i++)
        observations[i] = (struct observation){i / 4, i, rates[i]};
    double errors[COUNT_OF(rates)];
    struct estimate estimate =
        contrast_estimate(&(struct contrast){observations, 8, weights, 2, 8, true}, errors);
    assert_true(fabs(estimate.p - 0.0011) < 1e-4 && isnan(estimate.ratio));
}

TEST(q_values_are_those_of_benjamini_and_hochberg)
{
    double values[] = {0.04, 0.01, 0.9, 0.03};
    const double expected[] = {0.16 / 3, 0.04, 0.9, 0.16 / 3};
    adjust_for_false_discoveries(values, COUNT_OF(values));
    for (size_t i = 0; i < COUNT_OF(values); i++)
        assert_true(fabs(values[i] - expected[i]) < 1e-12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_cover_the_truth_with_few_animals_litters_and_skewed_counts),
        cmocka_unit_test(the_test_of_a_repertoire_keeps_its_level_and_finds_a_change),
        cmocka_unit_test(a_group_that_is_mostly_silent_gets_welchs_test),
        cmocka_unit_test(q_values_are_those_of_benjamini_and_hochberg),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
