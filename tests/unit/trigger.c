#include "core/trigger/trigger.h"

#include "core/memory.h"
#include "tests/support/check.h"

enum {
    UNDECIDED = -1,
};

static struct trigger plain_trigger(void)
{
    return (struct trigger){.rule = {.min_hz = NAN,
                                     .max_hz = NAN,
                                     .min_percentile = NAN,
                                     .max_percentile = NAN,
                                     .n_renditions = 40,
                                     .min_dbfs = NAN,
                                     .at_ms = NAN},
                            .last_fired_s = NAN};
}

/* Each call begins at the whole second of its number. */
static struct sounding sounding_of(uint64_t call, double at_ms, double pitch_hz)
{
    return (struct sounding){.call = call,
                             .at_ms = at_ms,
                             .clock_s = (double)call + at_ms / 1e3,
                             .pitch_hz = pitch_hz,
                             .has_type = true,
                             .follows_type = true,
                             .is_in_hours = true};
}

static int decide(struct trigger *trigger, struct sounding sounding)
{
    struct ruling ruling;
    if (!trigger_decide(trigger, &sounding, &ruling))
        return UNDECIDED;
    trigger_add_rendition(trigger, sounding.call, ruling.pitch_hz);
    return (int)ruling.outcome;
}

TEST(without_a_moment_it_fires_once_as_soon_as_the_rule_holds)
{
    struct trigger trigger = plain_trigger();
    trigger.rule.min_hz = 60e3;
    assert_int_equal(decide(&trigger, sounding_of(1, 3, NAN)), UNDECIDED);
    assert_int_equal(decide(&trigger, sounding_of(1, 4, 59e3)), UNDECIDED);
    assert_int_equal(decide(&trigger, sounding_of(1, 5, 60e3)), TRIGGER_HIT);
    assert_int_equal(decide(&trigger, sounding_of(1, 6, 61e3)), UNDECIDED);
    assert_int_equal(decide(&trigger, sounding_of(2, 90, 61e3)), TRIGGER_HIT);
}

TEST(with_a_moment_a_call_has_one_chance)
{
    struct trigger trigger = plain_trigger();
    trigger.rule.min_hz = 60e3;
    trigger.rule.at_ms = 30;
    assert_int_equal(decide(&trigger, sounding_of(1, 29, 70e3)), UNDECIDED);
    assert_int_equal(decide(&trigger, sounding_of(1, 30, 50e3)), TRIGGER_ESCAPE);
    assert_int_equal(decide(&trigger, sounding_of(1, 31, 70e3)), UNDECIDED);
    assert_int_equal(decide(&trigger, sounding_of(2, 30, NAN)), TRIGGER_ESCAPE);
    assert_int_equal(decide(&trigger, sounding_of(3, 45, 70e3)), UNDECIDED);
    struct sounding other_type = sounding_of(4, 30, 70e3);
    other_type.has_type = false;
    assert_int_equal(decide(&trigger, other_type), UNDECIDED);
    assert_int_equal(decide(&trigger, sounding_of(4, 31, 70e3)), UNDECIDED);
    trigger_free(&trigger);
}

TEST(a_clock_that_is_set_back_does_not_prolong_the_refractory_time)
{
    struct trigger trigger = plain_trigger();
    trigger.rule.refractory_ms = 1500;
    assert_int_equal(decide(&trigger, sounding_of(100, 0, 1)), TRIGGER_HIT);
    assert_int_equal(decide(&trigger, sounding_of(101, 0, 1)), TRIGGER_REFRACTORY);
    assert_int_equal(decide(&trigger, sounding_of(102, 0, 1)), TRIGGER_HIT);
    assert_int_equal(decide(&trigger, sounding_of(5, 0, 1)), TRIGGER_HIT);
}

TEST(catch_trials_have_their_share_and_depend_on_the_seed)
{
    struct trigger first = plain_trigger(), second = plain_trigger();
    first.rule.catch_share = second.rule.catch_share = 0.2;
    second.rule.seed = 1;
    int n_first = 0, n_both = 0, n_in_a_row = 0;
    bool was_catch = false;
    for (uint64_t call = 1; call <= 10000; call++) {
        bool is_catch = decide(&first, sounding_of(call, 0, 1)) == TRIGGER_CATCH;
        n_first += is_catch;
        n_both += decide(&second, sounding_of(call, 0, 1)) == TRIGGER_CATCH && is_catch;
        n_in_a_row += is_catch && was_catch;
        was_catch = is_catch;
    }
    assert_near(n_first, 2000, 120);
    assert_near(n_both, 400, 60);
    assert_near(n_in_a_row, 400, 70);
}

/* Its renditions are from 1001 to 1040 Hz. */
static struct trigger median_trigger(void)
{
    struct trigger trigger = plain_trigger();
    trigger.rule.at_ms = 30;
    trigger.rule.max_percentile = 50;
    strcpy(trigger.rule.type, "stack");
    for (uint64_t call = 1; call <= 40; call++)
        assert_int_equal(decide(&trigger, sounding_of(call, 30, 1000 + (double)call)),
                         call <= MIN_RENDITIONS ? TRIGGER_BASELINE : TRIGGER_ESCAPE);
    return trigger;
}

TEST(a_percentile_is_of_the_latest_renditions_that_were_calls)
{
    struct trigger trigger = median_trigger();
    assert_near(trigger.high_percentile_hz, 1020.5, 0.01);
    assert_int_equal(decide(&trigger, sounding_of(41, 30, 2000)), TRIGGER_ESCAPE);
    assert_near(trigger.high_percentile_hz, 1021.5, 0.01);
    trigger_forget_rendition(&trigger, 41);
    assert_near(trigger.high_percentile_hz, 1021, 0.01);
    struct sounding octave_too_high = sounding_of(42, 30, 2000);
    octave_too_high.is_song = true;
    assert_int_equal(decide(&trigger, octave_too_high), TRIGGER_HIT);
    trigger_free(&trigger);
}

TEST(a_new_rule_keeps_the_renditions_only_of_the_same_moment)
{
    struct trigger older = median_trigger();
    for (int at_ms = 30; at_ms <= 31; at_ms++) {
        struct trigger newer = {older.rule};
        newer.rule.max_percentile = 90;
        newer.rule.at_ms = at_ms;
        trigger_take_over(&newer, &older);
        assert_int_equal(decide(&newer, sounding_of(41, at_ms, 1030)),
                         at_ms == 30 ? TRIGGER_HIT : TRIGGER_BASELINE);
        trigger_free(&newer);
    }
    trigger_free(&older);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_moment_it_fires_once_as_soon_as_the_rule_holds),
        cmocka_unit_test(with_a_moment_a_call_has_one_chance),
        cmocka_unit_test(a_clock_that_is_set_back_does_not_prolong_the_refractory_time),
        cmocka_unit_test(catch_trials_have_their_share_and_depend_on_the_seed),
        cmocka_unit_test(a_percentile_is_of_the_latest_renditions_that_were_calls),
        cmocka_unit_test(a_new_rule_keeps_the_renditions_only_of_the_same_moment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
