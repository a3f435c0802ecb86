/* The intervals of precision and recall hold in simulated studies, and the queue covers. */
#include "core/stats/accuracy.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/stats/coverage.h"
#include "tests/support/check.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    N_STUDIES = 400,
};

/* A stretch has errors of each kind with such a chance, and then on average so many. */
struct rig {
    const char *name;
    double calls_per_stretch, n_with_calls, n_without_calls;
    double false_chance, missed_chance, missed_chance_in_silence, burst;
};

static double draw_count(struct random *random, double chance, double mean)
{
    bool has_any = random_between(random, 0, 1) < chance;
    return has_any ? 1 + floor(random_exponential(random, mean - 0.5)) * (mean > 1) : 0;
}

static struct checked_stretch draw_stretch(struct random *random, const struct rig *rig,
                                           enum stratum_kind kind)
{
    if (kind == WITHOUT_CALLS)
        return (struct checked_stretch){.n_missed =
                                            draw_count(random, rig->missed_chance_in_silence, 1)};
    double n_false = draw_count(random, rig->false_chance, rig->burst);
    return (struct checked_stretch){n_false + draw_count(random, 1, rig->calls_per_stretch),
                                    n_false, draw_count(random, rig->missed_chance, rig->burst)};
}

static bool holds(struct share share, double truth)
{
    return share.low - 1e-9 <= truth && truth <= share.high + 1e-9;
}

struct tally {
    double n_held[2], n_checked;
};

/* The stretches are drawn independently, so their first ones are a random sample. The user checks
 * what is offered, and stops at `max_stretches` or when told that more would change little. */
static void run_study(struct random *random, const struct rig *rig, size_t max_stretches,
                      struct tally *tally)
{
    struct stratum strata[N_STRATA] = {{rig->n_with_calls}, {rig->n_without_calls}};
    struct checked_stretch total = {0};
    for (enum stratum_kind kind = 0; kind < N_STRATA; kind++) {
        strata[kind].sample = NEW_ARRAY(struct checked_stretch, (size_t)strata[kind].n_stretches);
        for (size_t i = 0; i < (size_t)strata[kind].n_stretches; i++) {
            struct checked_stretch own = strata[kind].sample[i] = draw_stretch(random, rig, kind);
            total =
                (struct checked_stretch){total.n_found + own.n_found, total.n_false + own.n_false,
                                         total.n_missed + own.n_missed};
        }
    }
    struct accuracy accuracy = accuracy_estimate(strata, total.n_found);
    for (size_t n = 0; n < max_stretches && !accuracy.is_settled; n++) {
        strata[accuracy.next].n_sampled++;
        tally->n_checked++;
        accuracy = accuracy_estimate(strata, total.n_found);
    }
    double n_right = total.n_found - total.n_false;
    tally->n_held[0] += holds(accuracy.precision, n_right / total.n_found);
    tally->n_held[1] += holds(accuracy.recall, n_right / (n_right + total.n_missed));
    free(strata[WITH_CALLS].sample);
    free(strata[WITHOUT_CALLS].sample);
}

static void test_intervals_hold(void **state)
{
    (void)state;
    static const struct rig rigs[] = {
        {"clean song", 12, 1500, 300, 0.03, 0.03, 0.002, 1},
        {"song with bursts of flaps", 10, 1500, 1500, 0.08, 0.1, 0.01, 4},
        {"a noisy rig", 4, 1500, 3000, 0.4, 0.3, 0.03, 2},
        {"a home cage with lone faint calls", 4, 1500, 20000, 0.05, 0.05, 0.01, 1},
        {"a short, very noisy study", 6, 60, 0, 0.95, 0.1, 0, 3},
    };
    double least_held = N_STUDIES;
    for (size_t i = 0; i < 2 * COUNT_OF(rigs); i++) {
        struct random random = {i};
        struct tally tally = {0};
        for (size_t study = 0; study < N_STUDIES; study++)
            run_study(&random, &rigs[i / 2], i % 2 ? 400 : 40, &tally);
        printf("%s, after %.0f stretches: precision is held in %.1f%%, and recall in %.1f%%\n",
               rigs[i / 2].name, tally.n_checked / N_STUDIES, 100 * tally.n_held[0] / N_STUDIES,
               100 * tally.n_held[1] / N_STUDIES);
        least_held = fmin(least_held, fmin(tally.n_held[0], tally.n_held[1]));
    }
    assert_true(least_held >= 0.92 * N_STUDIES);
}

static void test_a_study_that_is_all_checked_has_exact_shares(void **state)
{
    (void)state;
    struct checked_stretch with[] = {{6, 1, 0}, {4, 1, 1}}, without[] = {{0, 0, 1}};
    struct accuracy accuracy =
        accuracy_estimate((struct stratum[]){{2, with, 2}, {1, without, 1}}, 10);
    assert_true(accuracy.is_settled && accuracy.next == N_STRATA);
    assert_float_equal(accuracy.precision.low, 0.8, 1e-6);
    assert_float_equal(accuracy.precision.high, 0.8, 1e-6);
    assert_float_equal(accuracy.recall.low, 0.8, 1e-6);
}

static void add_calls(struct cover_calls *calls, size_t count, float place, size_t stretch)
{
    RESERVE(calls->items, calls->capacity, calls->n + count);
    while (count--)
        calls->items[calls->n++] = (struct cover_call){{place, NAN}, 1, stretch};
}

static void test_a_kind_that_was_never_shown_comes_before_more_of_a_common_one(void **state)
{
    (void)state;
    struct cover_problem problem = {.n_candidates = 3};
    add_calls(&problem.study, 90, 0, 0);
    add_calls(&problem.study, 10, 1, 0);
    add_calls(&problem.shown, 100, 0, 0);
    add_calls(&problem.offered, 8, 0, 0);
    add_calls(&problem.offered, 3, 1, 1);
    add_calls(&problem.offered, 3, 1, 2);
    size_t chosen[4];
    assert_int_equal(cover_choose(&problem, chosen, 4), 3);
    assert_memory_equal(chosen, ((size_t[]){1, 0, 2}), 3 * sizeof *chosen);
    free(problem.study.items);
    free(problem.shown.items);
    free(problem.offered.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_intervals_hold),
        cmocka_unit_test(test_a_study_that_is_all_checked_has_exact_shares),
        cmocka_unit_test(test_a_kind_that_was_never_shown_comes_before_more_of_a_common_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
