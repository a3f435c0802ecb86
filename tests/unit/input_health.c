#include "core/listen/input_health.h"

#include "core/memory.h"
#include "core/random.h"
#include "tests/support/check.h"

enum {
    RATE_HZ = 48000,
    WINDOW_FRAMES = RATE_HZ * INPUT_WINDOW_MS / 1000,
};

enum sound {
    HISS,
    ZEROS,
    CONSTANT,
    FULL_SCALE
};

static struct input_health health;

static void push_windows(enum sound sound, int n_windows)
{
    static float samples[WINDOW_FRAMES];
    struct random random = {health.next_frame};
    for (; n_windows; n_windows--) {
        for (size_t i = 0; i < WINDOW_FRAMES; i++) {
            float noise = (float)random_between(&random, -0.5, 0.5);
            const float sounds[] = {[HISS] = 0.01f * noise,
                                    [ZEROS] = 0,
                                    [CONSTANT] = 0.25f,
                                    [FULL_SCALE] = fmaxf(-1, fminf(1, 10 * noise))};
            samples[i] = sounds[sound];
        }
        assert_int_equal(input_health_room(&health), WINDOW_FRAMES);
        assert_false(input_health_push(&health, samples, 100, NULL));
        assert_true(input_health_push(&health, samples + 100, WINDOW_FRAMES - 100, NULL));
    }
}

TEST(a_fault_must_show_twice_and_then_counts_from_the_first_time)
{
    const struct {
        enum sound sound;
        enum health health;
        bool can_hear;
    } faults[] = {{ZEROS, HEALTH_DEAD, false},
                  {CONSTANT, HEALTH_STUCK, false},
                  {FULL_SCALE, HEALTH_CLIPPING, true}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        input_health_start(&health, RATE_HZ);
        push_windows(HISS, 3);
        push_windows(faults[i].sound, 1);
        assert_int_equal(input_health_state(&health), HEALTH_OK);
        push_windows(faults[i].sound, 1);
        assert_int_equal(input_health_state(&health), faults[i].health);
        assert_int_equal(input_health_can_hear(&health), faults[i].can_hear);
        assert_int_equal(health.since_frame, 3 * WINDOW_FRAMES);
        push_windows(HISS, 1);
        assert_int_equal(input_health_state(&health), HEALTH_OK);
    }
}

TEST(single_bad_windows_are_no_fault)
{
    input_health_start(&health, RATE_HZ);
    for (int i = 0; i < 20; i++) {
        push_windows(i % 2 ? ZEROS : CONSTANT, 1);
        assert_int_equal(input_health_state(&health), HEALTH_OK);
    }
}

TEST(lost_audio_shows_for_five_seconds_even_after_weeks)
{
    const uint64_t month_frames = UINT64_C(30) * 86400 * RATE_HZ;
    input_health_start(&health, RATE_HZ);
    push_windows(HISS, 1);
    input_health_note_overrun(&health, month_frames);
    push_windows(HISS, 9);
    assert_int_equal(input_health_state(&health), HEALTH_OVERRUN);
    assert_true(input_health_can_hear(&health));
    push_windows(HISS, 1);
    assert_int_equal(input_health_state(&health), HEALTH_OK);
    push_windows(ZEROS, 2);
    assert_int_equal(health.since_frame, month_frames + UINT64_C(5) * RATE_HZ);
}

TEST(a_dead_input_is_not_hidden_by_lost_audio)
{
    input_health_start(&health, RATE_HZ);
    push_windows(ZEROS, 2);
    input_health_note_overrun(&health, UINT64_C(10) * RATE_HZ);
    assert_int_equal(input_health_state(&health), HEALTH_DEAD);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_must_show_twice_and_then_counts_from_the_first_time),
        cmocka_unit_test(single_bad_windows_are_no_fault),
        cmocka_unit_test(lost_audio_shows_for_five_seconds_even_after_weeks),
        cmocka_unit_test(a_dead_input_is_not_hidden_by_lost_audio),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
