#include "core/spectrum/input.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/spectrum/speech.h"
#include "core/sync/timeline.h"
#include "tests/support/check.h"
#include "tests/support/heard.h"

#include <complex.h>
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

TEST(the_speech_filter_gives_the_same_in_pieces_of_any_length)
{
    struct audio whole = audio_hiss(250000, 0.1, 0.1, 1);
    audio_add(&whole, (struct sweep){0, 1, 300, 3000, 0.5});
    float *pieces = memory_copy(whole.samples, whole.n, sizeof *pieces);
    struct speech_filter filter = speech_filter_start(whole.rate_hz);
    speech_filter_apply(&filter, whole.samples, whole.n);
    filter = speech_filter_start(whole.rate_hz);
    for (size_t done = 0, count = 0; done < whole.n; done += count) {
        count = size_min(count + 1 + count / 3, whole.n - done);
        speech_filter_apply(&filter, pieces + done, count);
    }
    for (size_t i = 0; i < whole.n; i++)
        assert_near(pieces[i], whole.samples[i], 0x1p-17);
    free(pieces);
    free(whole.samples);
}

TEST(a_column_is_the_power_of_the_windowed_fourier_transform)
{
    for (uint32_t rate_hz = 44100; rate_hz <= 500000; rate_hz += 41180) {
        struct audio audio = audio_hiss(rate_hz, 0.01, 0.1, rate_hz);
        struct spectrogram *spectrogram =
            spectrogram_create(&preset_detectors[PRESET_MOUSE], rate_hz, 10);
        size_t n = spectrogram_feed(spectrogram, audio.samples, audio.n);
        for (size_t bin = 0; bin < n / 2; bin++) {
            double complex sum = 0;
            for (size_t i = 0; i < n; i++)
                sum += audio.samples[i] * pow(sin(M_PI * (double)i / (double)n), 2) *
                       cexp(-2 * M_PI * I * (double)(bin * i) / (double)n);
            assert_near(sqrtf(spectrogram_column(spectrogram, 0).power[bin]),
                        4 * cabs(sum) / (double)n / sqrt(HANN_NOISE_BANDWIDTH_BINS), 1e-6);
        }
        spectrogram_destroy(spectrogram);
        free(audio.samples);
    }
}

TEST(a_column_that_is_read_late_is_the_same_as_one_read_at_once)
{
    struct audio audio = audio_hiss(250000, 0.7, 0.1, 1);
    struct spectrogram *prompt = spectrogram_create(&preset_detectors[PRESET_MOUSE], 250000, 500);
    struct spectrogram *late = spectrogram_create(&preset_detectors[PRESET_MOUSE], 250000, 500);
    for (size_t done = 0; done < audio.n;) {
        spectrogram_feed(prompt, audio.samples + done, audio.n - done);
        done += spectrogram_feed(late, audio.samples + done, audio.n - done);
        spectrogram_column(prompt, prompt->n_columns - 1);
        if (late->n_columns < PENDING_COLUMNS)
            continue;
        uint64_t column = late->n_columns - PENDING_COLUMNS;
        assert_memory_equal(spectrogram_column(late, column).power,
                            spectrogram_column(prompt, column).power, late->n_bins * sizeof(float));
    }
    spectrogram_destroy(prompt);
    spectrogram_destroy(late);
    free(audio.samples);
}

static size_t count_rows(const struct spectrogram *spectrogram)
{
    size_t n_rows = 0;
    for (size_t i = 0; i < spectrogram->kept_columns; i++)
        n_rows += (size_t)(!!spectrogram->rows[i].power + !!spectrogram->rows[i].noise);
    return n_rows;
}

/* The sanitizer would also report a row that is freed while its column is still kept. */
TEST(a_column_has_the_rows_that_it_has_needed_for_as_long_as_it_is_kept)
{
    struct audio audio = audio_hiss(250000, 1, 0.1, 1);
    struct spectrogram *spectrogram =
        spectrogram_create(&preset_detectors[PRESET_MOUSE], 250000, 100);
    struct span searched = {300, 700};
    for (size_t done = 0; done < audio.n;) {
        done += spectrogram_feed(spectrogram, audio.samples + done, audio.n - done);
        uint64_t latest = spectrogram->n_columns - 1;
        if (latest >= searched.first && latest < searched.end)
            spectrogram_column_with_own_noise(spectrogram, latest).noise[0] = (float)latest;
        uint64_t oldest = spectrogram->n_columns - spectrogram->kept_columns;
        if (oldest >= searched.first && oldest < searched.end)
            assert_int_equal(spectrogram_column(spectrogram, oldest).noise[0], oldest);
        if (latest == searched.end - 1)
            assert_int_equal(count_rows(spectrogram), 2 * spectrogram->kept_columns);
    }
    assert_int_equal(count_rows(spectrogram), spectrogram->kept_columns / 2);
    spectrogram_destroy(spectrogram);
    free(audio.samples);
}

TEST(values_of_any_sign_and_number_are_sorted)
{
    for (size_t n = 1; n < 3000; n += 1 + n / 4) {
        struct audio noise = audio_hiss(1, (double)n, 30, n);
        for (size_t i = 0; i < n; i++)
            noise.samples[i] = roundf(noise.samples[i]) / 4;
        float sum = vector_sum(noise.samples, n);
        vector_sort(noise.samples, n);
        assert_true(vector_sum(noise.samples, n) == sum);
        for (size_t i = 1; i < n; i++)
            assert_true(noise.samples[i - 1] <= noise.samples[i]);
        free(noise.samples);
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
        cmocka_unit_test(the_speech_filter_gives_the_same_in_pieces_of_any_length),
        cmocka_unit_test(a_column_is_the_power_of_the_windowed_fourier_transform),
        cmocka_unit_test(a_column_that_is_read_late_is_the_same_as_one_read_at_once),
        cmocka_unit_test(a_column_has_the_rows_that_it_has_needed_for_as_long_as_it_is_kept),
        cmocka_unit_test(values_of_any_sign_and_number_are_sorted),
        cmocka_unit_test(quick_logarithms_and_powers_are_as_close_as_they_say),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
