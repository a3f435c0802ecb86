/* Notices in simulated weeks. `./run bench notices` measures the same on many more. */
#include "tests/support/check.h"
#include "tests/support/months.h"

#include <stdlib.h>

static const struct habits steady = {2000, 0.85, 0.15, 0.3, 10, 0.7};
static const struct habits bursty = {2000, 0.85, 0.3, 0.6, 12, 1};

static double day_of(double time_s)
{
    return (time_s - FIRST_DUSK_S) / DAY_S;
}

static size_t count_notices(struct weeks weeks)
{
    struct notices notices = simulate_weeks(&weeks, 0).notices;
    free(notices.items);
    return notices.n;
}

/* The weeks must have exactly one notice of that kind. */
static struct notice only_notice(struct weeks weeks, enum notice_kind kind)
{
    struct notices notices = simulate_weeks(&weeks, 0).notices;
    size_t count = 0;
    struct notice found = {0};
    for (size_t i = 0; i < notices.n; i++)
        if (notices.items[i].kind == kind) {
            found = notices.items[i];
            count++;
        }
    free(notices.items);
    assert_int_equal(count, 1);
    return found;
}

TEST(ordinary_months_have_under_one_notice_each)
{
    enum {
        N_MONTHS = 10
    };
    size_t count = 0;
    for (uint64_t month = 0; month < N_MONTHS; month++)
        count += count_notices((struct weeks){7000 + 10 * month, bursty, MIN_PAST_DAYS + 30});
    assert_between(count, 0, N_MONTHS - 1);
}

TEST(a_fall_and_a_rise_are_told_within_a_day_whenever_they_begin)
{
    for (uint64_t i = 0; i < 12; i++) {
        bool rises = i % 2;
        struct weeks weeks = {8000 + 10 * i, steady, 10, .change_day = 8 + (double)i / 12,
                              .factor = rises ? 10 : 0.1};
        struct notice notice = only_notice(weeks, rises ? NOTICE_SURGE : NOTICE_SILENT);
        assert_between(day_of(notice.time_s), weeks.change_day, weeks.change_day + 1);
        assert_near(day_of(notice.since_s), weeks.change_day, 0.5);
        assert_between(notice.n_calls / notice.n_usual, rises ? 4 : 0, rises ? 30 : 0.25);
        assert_near(notice.listened_s, notice.time_s - notice.since_s, 1);
        assert_int_equal(notice.n_examples, MAX_NOTICE_EXAMPLES);
        assert_true(isnan(notice.until_s));
    }
}

TEST(a_litter_is_told_once_within_an_hour_of_its_fiftieth_call)
{
    for (uint64_t i = 0; i < 6; i++) {
        struct weeks weeks = {9000 + 10 * i,
                              bursty,
                              11,
                              .change_day = 6 + (double)i / 6,
                              .factor = 1,
                              .pup_calls_per_hour = 20,
                              .pup_pitch_hz = 52000};
        struct outcome_of_weeks outcome = simulate_weeks(&weeks, 0);
        free(outcome.notices.items);
        struct notice notice = only_notice(weeks, NOTICE_NEW_TYPE);
        assert_between(notice.time_s, FIRST_DUSK_S + weeks.change_day * DAY_S,
                       outcome.fiftieth_pup_call_s + HOUR_S);
        assert_between(notice.since_s, FIRST_DUSK_S + weeks.change_day * DAY_S - QUARTER_S,
                       notice.time_s);
        assert_near(notice.pitch_hz, weeks.pup_pitch_hz, 4000);
    }
}

TEST(a_litter_is_new_in_a_cage_that_never_called_and_a_surge_is_not_new)
{
    struct weeks mute = {
        1, steady, 7, .change_day = 6, .pup_calls_per_hour = 20, .pup_pitch_hz = 70000};
    mute.habits.calls_per_day = 0;
    assert_near(only_notice(mute, NOTICE_NEW_TYPE).pitch_hz, 70000, 4000);

    struct weeks surge = {2, steady, 9, .change_day = 7, .factor = 10};
    struct notices notices = simulate_weeks(&surge, 0).notices;
    assert_non_null(first_notice(&notices, NOTICE_SURGE, 7));
    assert_null(first_notice(&notices, NOTICE_NEW_TYPE, 0));
    free(notices.items);
}

TEST(a_cage_that_is_not_heard_is_never_silent)
{
    assert_int_equal(
        count_notices((struct weeks){3, steady, 12, .deaf_from_day = 7.1, .deaf_to_day = 10.3}), 0);
    /* The silence is told only once it has been heard, and only that time is claimed. */
    struct weeks weeks = {3, steady, 12, .deaf_from_day = 7, .deaf_to_day = 10, .change_day = 7};
    struct notice notice = only_notice(weeks, NOTICE_SILENT);
    assert_near(day_of(notice.since_s), 10, 0);
    assert_near(notice.listened_s, notice.time_s - notice.since_s, 1);
}

TEST(too_little_past_and_the_past_of_another_animal_are_no_standard)
{
    assert_int_equal(count_notices((struct weeks){4, steady, 4, .change_day = 1}), 0);
    assert_int_equal(count_notices((struct weeks){4, steady, 14, .arrival_day = 7, .change_day = 7,
                                                  .factor = 10}),
                     0);
}

TEST(a_notice_ends_when_the_calls_come_back_or_the_change_has_lasted)
{
    struct weeks weeks = {5, steady, 20, .change_day = 7, .change_days = 2, .factor = 0.05};
    struct notice notice = only_notice(weeks, NOTICE_SILENT);
    assert_between(day_of(notice.until_s), 9, 10);
    assert_false(notice.has_lasted);

    weeks.change_days = 0;
    notice = only_notice(weeks, NOTICE_SILENT);
    assert_near(notice.until_s - notice.since_s, 7 * DAY_S, QUARTER_S);
    assert_true(notice.has_lasted);
}

TEST(a_notice_ends_as_soon_in_a_cage_that_is_heard_four_times_a_day)
{
    struct weeks weeks = {5,
                          {20000, 0.5, 0.1, 0.2, 10, 0.7},
                          14,
                          .listened_s_per_hour = 600,
                          .hours_between = 6,
                          .change_day = 7,
                          .change_days = 3};
    assert_between(day_of(only_notice(weeks, NOTICE_SILENT).until_s), 10, 11);
}

TEST(judging_in_passes_gives_the_notices_of_one_pass)
{
    struct weeks weeks = {6,
                          steady,
                          9,
                          .change_day = 5.3,
                          .change_days = 1.5,
                          .factor = 0.05,
                          .pup_calls_per_hour = 4,
                          .pup_pitch_hz = 50000};
    struct notices whole = simulate_weeks(&weeks, 0).notices;
    struct notices live = simulate_weeks(&weeks, QUARTER_S).notices;
    assert_between(whole.n, 2, 3);
    assert_int_equal(live.n, whole.n);
    for (size_t i = 0; i < whole.n; i++) {
        assert_near(live.items[i].time_s, whole.items[i].time_s, 0);
        assert_near(live.items[i].until_s, whole.items[i].until_s, 0);
        assert_near(live.items[i].n_calls, whole.items[i].n_calls, 0);
    }
    free(whole.items);
    free(live.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_months_have_under_one_notice_each),
        cmocka_unit_test(a_fall_and_a_rise_are_told_within_a_day_whenever_they_begin),
        cmocka_unit_test(a_litter_is_told_once_within_an_hour_of_its_fiftieth_call),
        cmocka_unit_test(a_litter_is_new_in_a_cage_that_never_called_and_a_surge_is_not_new),
        cmocka_unit_test(a_cage_that_is_not_heard_is_never_silent),
        cmocka_unit_test(too_little_past_and_the_past_of_another_animal_are_no_standard),
        cmocka_unit_test(a_notice_ends_when_the_calls_come_back_or_the_change_has_lasted),
        cmocka_unit_test(a_notice_ends_as_soon_in_a_cage_that_is_heard_four_times_a_day),
        cmocka_unit_test(judging_in_passes_gives_the_notices_of_one_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
