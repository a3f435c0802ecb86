#include "core/signal/input.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/signal/speech.h"
#include "core/signal/timeline.h"
#include "tests/support/check.h"
#include "tests/support/heard.h"

#include <stdlib.h>

static struct input_reading read_input(struct audio audio)
{
    static struct input_meter meter;
    input_meter_start(&meter, audio.rate_hz);
    struct input_reading reading;
    for (size_t done = 0, count;; done += count) {
        count = size_min(777, input_meter_room(&meter));
        if (input_meter_push(&meter, audio.samples + done, count, &reading))
            return reading;
    }
}

TEST(faults_of_the_input_are_told_apart)
{
    struct audio audio = audio_hiss(250000, 0.5, 0.01, 1);
    assert_int_equal(read_input(audio).fault, INPUT_OK);
    assert_near(read_input(audio).level_dbfs, -37, 0.1);
    for (size_t i = 0; i < audio.n; i++)
        audio.samples[i] = roundf(audio.samples[i] * 20) / 32768;
    assert_int_equal(read_input(audio).fault, INPUT_OK); /* mostly zeros, but alive */

    audio_add(&audio, (struct sweep){0, 0.5, 40e3, 70e3, 0.1});
    for (size_t i = 1000; i < audio.n; i++)
        audio.samples[i] = audio.samples[i - 1000];
    assert_int_equal(read_input(audio).fault, INPUT_STUCK);
    audio_add(&audio, (struct sweep){0, 0.5, 40e3, 70e3, 1.5});
    assert_int_equal(read_input(audio).fault, INPUT_OK); /* floats that are not cut off */
    for (size_t i = 0; i < audio.n; i++)
        audio.samples[i] = (float)clamp(audio.samples[i], -1, 1);
    assert_int_equal(read_input(audio).fault, INPUT_CLIPPING);
    for (int value = 1; value >= 0; value--) {
        for (size_t i = 0; i < audio.n; i++)
            audio.samples[i] = 0.3F * (float)value;
        assert_int_equal(read_input(audio).fault, value ? INPUT_STUCK : INPUT_DEAD);
    }
    free(audio.samples);
}

TEST(times_stay_right_for_a_day_with_a_sample_clock_100_ppm_off)
{
    for (int sign = -1; sign <= 1; sign += 2) {
        struct timeline timeline = timeline_start(250000);
        struct random random = {1};
        double true_rate_hz = 250000 * (1 + sign * 100e-6);
        for (uint64_t frame = 25000; frame < 86400 * (uint64_t)250000; frame += 25000) {
            double true_s = 1000 + (double)frame / true_rate_hz;
            timeline_observe(&timeline, frame, true_s + random_exponential(&random, 0.005));
            if (frame > 500000)
                assert_near(timeline_time_s(&timeline, frame), true_s, 0.01);
        }
    }
}

static double speech_filter_gain_db(uint32_t rate_hz, double tone_hz)
{
    struct audio audio = audio_hiss(rate_hz, 0.1, 0, 1);
    audio_add(&audio, (struct sweep){0, 1, tone_hz, tone_hz, 1});
    struct speech_filter filter = speech_filter_start(rate_hz);
    speech_filter_apply(&filter, audio.samples, audio.n);
    size_t half = audio.n / 2;
    double gain_db = power_to_db(2 * vector_dot(audio.samples + half, audio.samples + half, half) /
                                 (double)half);
    free(audio.samples);
    return gain_db;
}

TEST(the_speech_filter_keeps_calls_and_removes_speech)
{
    for (uint32_t rate_hz = 192000; rate_hz <= 500000; rate_hz += 154000) {
        assert_near(speech_filter_gain_db(rate_hz, 18e3), 0, 0.05);
        assert_near(speech_filter_gain_db(rate_hz, 70e3), 0, 0.05);
        assert_between(speech_filter_gain_db(rate_hz, 8e3), -200, -58);
        assert_between(speech_filter_gain_db(rate_hz, 5e3), -200, -100);
    }
}

TEST(quick_logarithms_and_powers_are_as_close_as_they_say)
{
    for (int i = 0; i < 12600; i++) {
        float power = (float)i / 100;
        assert_near(quick_exp2(power) / exp2f(power), 1, 0.0035);
        assert_near(quick_log2(exp2f(power - 60)), power - 60, 0.005);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_of_the_input_are_told_apart),
        cmocka_unit_test(times_stay_right_for_a_day_with_a_sample_clock_100_ppm_off),
        cmocka_unit_test(the_speech_filter_keeps_calls_and_removes_speech),
        cmocka_unit_test(quick_logarithms_and_powers_are_as_close_as_they_say),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
