#include "core/stats/alignment.h"

#include "core/memory.h"
#include "core/random.h"
#include "tests/support/check.h"

#include <stdlib.h>

enum {
    N_PULSES = 3600,
};

struct trial {
    double irregularity_s, missing_share;
    size_t first_ours, first_theirs;
    bool gives_near;
};

/* 100 ppm fast, and 2 ppm more or less as the room warms and cools. */
static double their_time_s(double our_s)
{
    return 5000 + our_s * (1 + 100e-6) + 2e-6 * 600 * sin(our_s / 600);
}

/* The worst error over the hour, or NaN if they were not aligned. */
static double worst_error_s(struct trial trial, uint64_t seed, enum alignment_outcome expected)
{
    static double ours[N_PULSES], theirs[N_PULSES];
    struct pulse_train our_train = {ours, 0}, their_train = {theirs, 0};
    struct random random = {seed};
    double time_s = 3;
    for (size_t i = 0; i < N_PULSES; i++) {
        time_s += 1 + trial.irregularity_s * random_between(&random, -1, 1);
        double missing_share = i == 0 || i == N_PULSES - 1 ? 0 : trial.missing_share;
        if (i >= trial.first_ours && random_between(&random, 0, 1) >= missing_share)
            ours[our_train.n++] = round(time_s * 250e3) / 250e3;
        if (i >= trial.first_theirs && random_between(&random, 0, 1) >= missing_share)
            theirs[their_train.n++] = round(their_time_s(time_s) * 30e3) / 30e3;
    }
    static struct alignment alignment;
    align_pulses(our_train, their_train, trial.gives_near ? their_time_s(ours[0]) + 0.1 : NAN,
                 &alignment);
    assert_int_equal(alignment.outcome, expected);
    double worst_s = 0;
    for (int at_s = 300; expected == ALIGNED && at_s < 3500; at_s += 7) {
        double error_s = fabs(alignment_our_time_s(&alignment, their_time_s(at_s)) - at_s);
        worst_s = error_s <= worst_s ? worst_s : isnan(error_s) ? INFINITY : error_s;
    }
    return worst_s;
}

TEST(an_hour_is_aligned_within_a_tenth_of_a_millisecond)
{
    static const struct trial trials[] = {{0.5, 0.1, 0, 0},       {0.5, 0.1, 200, 0},
                                          {0.01, 0.1, 0, 200},    {0, 0.1, 0, 0, true},
                                          {0, 0.1, 0, 200, true}, {0, 0.1, 200, 0, true}};
    for (uint64_t seed = 1; seed <= 3; seed++)
        for (size_t i = 0; i < COUNT_OF(trials); i++)
            assert_between(worst_error_s(trials[i], seed, ALIGNED), 0, 2e-5);
}

TEST(regular_pulses_are_not_guessed_at)
{
    worst_error_s((struct trial){0, 0.1, 0, 0}, 1, AMBIGUOUS);
    worst_error_s((struct trial){0, 0, 0, 30}, 1, AMBIGUOUS);
}

TEST(the_pulses_of_another_session_are_refused)
{
    static double times_s[2][N_PULSES];
    static struct alignment alignment;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        struct random random = {seed};
        for (size_t i = 1; i < N_PULSES; i++)
            for (size_t train = 0; train < 2; train++)
                times_s[train][i] = times_s[train][i - 1] + random_between(&random, 0.5, 1.5);
        align_pulses((struct pulse_train){times_s[0], N_PULSES},
                     (struct pulse_train){times_s[1], N_PULSES}, NAN, &alignment);
        assert_int_not_equal(alignment.outcome, ALIGNED);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_hour_is_aligned_within_a_tenth_of_a_millisecond),
        cmocka_unit_test(regular_pulses_are_not_guessed_at),
        cmocka_unit_test(the_pulses_of_another_session_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
