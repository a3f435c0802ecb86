#include "core/memory.h"
#include "core/numbers.h"
#include "tests/support/check.h"
#include "tests/support/heard.h"

#include <stdlib.h>

/* The one call that these sweeps make together. The caller destroys it. */
static struct squeak_call *hear(enum preset preset, uint32_t rate_hz, const struct sweep *sweeps,
                                size_t count)
{
    struct audio audio = audio_hiss(rate_hz, 1, 0.001, 1);
    for (size_t i = 0; i < count; i++)
        audio_add(&audio, sweeps[i]);
    for (size_t i = 0; i < audio.n; i++)
        audio.samples[i] = fmaxf(-1, fminf(1, audio.samples[i]));
    struct heard heard = hear_audio(&preset_detectors[preset], audio, 0);
    assert_int_equal(heard.n, 1);
    struct squeak_call *call = heard.calls[--heard.n];
    heard_free(&heard);
    free(audio.samples);
    return call;
}

#define HEAR(preset, rate_hz, ...)                                                                 \
    hear(preset, rate_hz, (struct sweep[]){__VA_ARGS__}, COUNT_OF(((struct sweep[]){__VA_ARGS__})))

TEST(a_sweep_has_its_pitches_at_any_rate)
{
    static const uint32_t rates_hz[] = {192000, 250000, 500000};
    for (size_t r = 0; r < COUNT_OF(rates_hz); r++) {
        struct squeak_call *call = HEAR(PRESET_MOUSE, rates_hz[r], {0.3, 0.1, 80e3, 50e3, 0.1});
        const double *values = call->measures.values;
        assert_near(values[MEASURE_DURATION_MS], 100, 2);
        assert_near(values[MEASURE_START_HZ], 80e3, 300);
        assert_near(values[MEASURE_END_HZ], 50e3, 300);
        assert_near(values[MEASURE_MAX_HZ], 80e3, 300);
        assert_near(values[MEASURE_MIN_HZ], 50e3, 300);
        assert_near(values[MEASURE_BANDWIDTH_HZ], 30e3, 500);
        assert_near(values[MEASURE_MEAN_HZ], 65e3, 200);
        assert_near(values[MEASURE_MEDIAN_HZ], 65e3, 200);
        assert_near(values[MEASURE_SD_HZ], 30e3 / sqrt(12), 200);
        assert_near(values[MEASURE_SLOPE_HZ_PER_MS], -300, 3);
        assert_near(values[MEASURE_SINUOSITY], 1, 0.01);
        assert_near(call->contour_hz[(size_t)(50 / call->contour_step_ms)], 65e3, 500);
        assert_int_equal(call->n_slices, 20);
        assert_string_equal(call->measures.jump_class, "s");
        assert_false(call->measures.harmonic || call->measures.clipped);
        call_destroy(call);
    }
}

TEST(a_tone_has_its_levels)
{
    struct squeak_call *call = HEAR(PRESET_MOUSE, 250000, {0.3, 0.1, 60.2e3, 60.2e3, 0.1});
    const double *values = call->measures.values;
    double bin_hz = 250000.0 / 512;
    assert_near(values[MEASURE_PEAK_HZ], 60.2e3, 20);
    assert_near(values[MEASURE_PEAK_DBFS], -20, 0.1);
    assert_near(values[MEASURE_MEAN_DBFS], -20, 0.2);
    assert_near(values[MEASURE_ENERGY_DB], -30, 0.2);
    assert_near(values[MEASURE_DENSITY_DB_PER_HZ], -20 - 10 * log10(1.5 * bin_hz), 0.2);
    assert_near(values[MEASURE_SNR_DB], 10 * log10(0.005 / (1e-6 * 5 * bin_hz / 125e3)), 1);
    assert_between(values[MEASURE_TONALITY], 0.99, 1);
    assert_between(values[MEASURE_PURITY], 0.98, 1);
    assert_true(isnan(values[MEASURE_WIENER_ENTROPY]));
    call_destroy(call);

    call = HEAR(PRESET_MOUSE, 250000, {0.3, 0.1, 60e3, 60e3, 0.1}, {0.3, 0.1, 97e3, 97e3, 0.05});
    assert_near(call->measures.values[MEASURE_PURITY], 0.8, 0.02);
    assert_false(call->measures.harmonic);
    call_destroy(call);
}

TEST(a_chevron_is_sinuous_and_peaks_where_it_is_loudest)
{
    struct squeak_call *call = HEAR(PRESET_MOUSE, 250000, {0.3, 0.03, 50e3, 80e3, 0.02},
                                    {0.33, 0.01, 80e3, 80e3, 0.2}, {0.34, 0.03, 80e3, 50e3, 0.02});
    assert_near(call->measures.values[MEASURE_SINUOSITY], (60 * M_SQRT2 + 10) / 70, 0.03);
    assert_near(call->measures.values[MEASURE_PEAK_HZ], 80e3, 50);
    assert_string_equal(call->measures.jump_class, "s");
    call_destroy(call);
}

TEST(jumps_name_the_call)
{
    static const struct {
        double khz[3];
        const char *name;
    } cases[] = {{{55, 75, 75}, "u"},  {{80, 80, 60}, "d"}, {{55, 80, 58}, "ud"},
                 {{50, 65, 90}, "uu"}, {{60, 64, 60}, "s"}, {{45, 90, 90}, "u"}};
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        struct sweep notes[3];
        for (int i = 0; i < 3; i++)
            notes[i] = (struct sweep){0.3 + 0.02 * i, 0.02, 1e3 * cases[c].khz[i],
                                      1e3 * cases[c].khz[i], 0.03};
        struct squeak_call *call = hear(PRESET_MOUSE, 250000, notes, 3);
        assert_string_equal(call->measures.jump_class, cases[c].name);
        call_destroy(call);
    }
}

TEST(a_harmonic_is_flagged_and_is_no_jump_even_where_it_is_the_louder)
{
    struct squeak_call *call =
        HEAR(PRESET_MOUSE, 250000, {0.3, 0.06, 45e3, 51e3, 0.02}, {0.3, 0.005, 45e3, 45.5e3, 0.2},
             {0.32, 0.02, 94e3, 98e3, 0.08});
    assert_true(call->measures.harmonic);
    assert_string_equal(call->measures.jump_class, "s");
    assert_near(call->measures.values[MEASURE_MAX_HZ], 51e3, 300);
    call_destroy(call);
}

TEST(clipping_is_flagged)
{
    struct squeak_call *call = HEAR(PRESET_MOUSE, 250000, {0.3, 0.05, 60e3, 70e3, 1.2});
    assert_true(call->measures.clipped);
    call_destroy(call);
}

/* Harmonics up to 10 kHz, loudest near 3.5 kHz as a finch's are. The pitch glides by `rise` over
 * 0.2 s, and the level swings by `swing_db` to either side, 20 times a second. White `noise` is a
 * share of its amplitude. */
struct stack {
    double f0_hz, fundamental_gain, odd_gain, rise, swing_db, noise;
};

static struct measures hear_stack(struct stack stack, uint32_t rate_hz)
{
    struct audio audio = audio_hiss(rate_hz, 1, 0.001, 1);
    struct random random = {(uint64_t)stack.f0_hz};
    for (int harmonic = 1; harmonic * stack.f0_hz < 10e3; harmonic++) {
        double gain = 0.05 * exp(-fabs(log(harmonic * stack.f0_hz / 3500))) *
                      (harmonic == 1  ? stack.fundamental_gain
                       : harmonic % 2 ? stack.odd_gain
                                      : 1);
        double phase = random_between(&random, 0, 2 * M_PI);
        for (size_t i = 0; i < rate_hz / 5; i++) {
            double t = (double)i / rate_hz;
            phase +=
                2 * M_PI * harmonic * stack.f0_hz * (1 + stack.rise * (t / 0.2 - 0.5)) / rate_hz;
            audio.samples[rate_hz / 2 + i] +=
                (float)(gain * sin(phase) * pow(10, stack.swing_db / 20 * sin(2 * M_PI * 20 * t)));
        }
    }
    float *sung = audio.samples + rate_hz / 2;
    double rms = sqrt(vector_dot(sung, sung, rate_hz / 5) / (0.2 * rate_hz));
    for (size_t i = 0; i < rate_hz / 5; i++)
        sung[i] += (float)(stack.noise * rms * random_normal(&random));
    struct heard heard =
        hear_segments(&preset_detectors[PRESET_FINCH], audio,
                      &(struct squeak_segment){rate_hz / 2, rate_hz / 2 + rate_hz / 5}, 1);
    struct measures measures = heard.calls[0]->measures;
    heard_free(&heard);
    free(audio.samples);
    return measures;
}

TEST(a_stack_has_its_fundamental_even_if_that_is_weak_or_missing)
{
    static const double pitches_hz[] = {450, 579, 700, 930, 1400, 2300};
    static const struct stack kinds[] = {
        {0, 1, 1}, {0, 0.03, 1}, {0, 0, 1}, {0, 0, 0.3}, {0, 0, 1, 0.2}};
    static const uint32_t rates_hz[] = {32000, 44100, 48000};
    /* Harmonics this close are told apart only if they are steady and even. */
    assert_near(hear_stack((struct stack){400, 0, 1}, 44100).values[MEASURE_F0_HZ], 400, 4);
    for (size_t i = 0; i < COUNT_OF(pitches_hz); i++)
        for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
            for (size_t rate = 0; rate < COUNT_OF(rates_hz); rate++) {
                struct stack stack = kinds[kind];
                stack.f0_hz = pitches_hz[i];
                struct measures measures = hear_stack(stack, rates_hz[rate]);

                assert_near(measures.values[MEASURE_F0_HZ] / stack.f0_hz, 1, 0.01);
                assert_between(measures.values[MEASURE_GOODNESS_OF_PITCH], 0.7, 1);
            }
}

TEST(a_noisy_stack_does_not_fall_to_a_fraction_of_its_pitch)
{
    static const double pitches_hz[] = {579, 800, 1100, 1900, 3200, 4400};
    for (size_t i = 0; i < COUNT_OF(pitches_hz); i++)
        for (int snr_db = 5; snr_db <= 25; snr_db += 5)
            for (int weak = 0; weak < 2; weak++) {
                struct stack stack = {pitches_hz[i], 1, weak ? 0.5 : 1,
                                      .noise = pow(10, -snr_db / 20.0)};
                double f0_hz = hear_stack(stack, 32000).values[MEASURE_F0_HZ];
                assert_near(f0_hz / stack.f0_hz, 1, 0.01);
            }
}

TEST(amplitude_modulation_is_the_mean_change_of_level)
{
    assert_between(hear_stack((struct stack){579, 1, 1}, 44100).values[MEASURE_AM_DB_PER_MS], 0,
                   0.03);
    /* Twice up and down by 3 dB in each 50 ms. */
    assert_near(
        hear_stack((struct stack){579, 1, 1, .swing_db = 3}, 44100).values[MEASURE_AM_DB_PER_MS],
        12.0 / 50, 0.03);
}

TEST(song_has_entropy_mean_frequency_and_modulation)
{
    struct squeak_call *stack =
        HEAR(PRESET_FINCH, 44100, {0.3, 0.2, 2e3, 2e3, 0.2}, {0.3, 0.2, 4e3, 4e3, 0.1});
    assert_near(stack->measures.values[MEASURE_MEAN_FREQUENCY_HZ], 2400, 20);
    assert_between(stack->measures.values[MEASURE_WIENER_ENTROPY], -12, -7);
    assert_between(stack->measures.values[MEASURE_FM_DEG], 0, 5);
    assert_near(stack->measures.values[MEASURE_MEAN_DBFS], 10 * log10(0.05), 0.2);
    assert_true(stack->measures.harmonic);
    assert_string_equal(stack->measures.jump_class, "");
    struct squeak_call *sweep = HEAR(PRESET_FINCH, 44100, {0.3, 0.08, 1e3, 9e3, 0.2});
    assert_near(sweep->measures.values[MEASURE_FM_DEG], 45, 4);
    assert_near(sweep->measures.values[MEASURE_F0_HZ], 5000, 250);
    assert_near(stack->measures.values[MEASURE_F0_HZ], 2000, 10);
    call_destroy(stack);
    call_destroy(sweep);

    struct audio audio = audio_hiss(44100, 1, 0.001, 1);
    for (size_t i = 10000; i < 20000; i++)
        audio.samples[i] *= 100;
    struct heard noise = hear_segments(&preset_detectors[PRESET_FINCH], audio,
                                       &(struct squeak_segment){10000, 20000}, 1);
    assert_int_equal(noise.n, 1);
    /* For white noise it is minus Euler's constant. */
    assert_near(noise.calls[0]->measures.values[MEASURE_WIENER_ENTROPY], -0.577, 0.05);
    assert_near(noise.calls[0]->measures.values[MEASURE_MEAN_FREQUENCY_HZ], 5200, 200);
    assert_true(isnan(noise.calls[0]->measures.values[MEASURE_F0_HZ]));
    assert_between(noise.calls[0]->measures.values[MEASURE_GOODNESS_OF_PITCH], 0, 0.2);
    heard_free(&noise);
    free(audio.samples);
}

TEST(the_patch_is_the_same_at_any_rate)
{
    struct features features = features_create(SHAPING_PLAIN_1, 1);
    float vector[PATCH_CELLS];
    struct squeak_call *slow = HEAR(PRESET_MOUSE, 192000, {0.3, 0.05, 50e3, 85e3, 0.05});
    struct squeak_call *fast = HEAR(PRESET_MOUSE, 384000, {0.3, 0.05, 50e3, 85e3, 0.05});
    shape_patch(SHAPING_PLAIN_1, &slow->patch, features.vectors);
    float similarity;
    features_nearest(&features, vector, shape_patch(SHAPING_PLAIN_1, &fast->patch, vector),
                     &similarity);
    assert_between(similarity, 0.97, 1);
    call_destroy(slow);
    call_destroy(fast);
    features_free(&features);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sweep_has_its_pitches_at_any_rate),
        cmocka_unit_test(a_tone_has_its_levels),
        cmocka_unit_test(a_chevron_is_sinuous_and_peaks_where_it_is_loudest),
        cmocka_unit_test(jumps_name_the_call),
        cmocka_unit_test(a_harmonic_is_flagged_and_is_no_jump_even_where_it_is_the_louder),
        cmocka_unit_test(clipping_is_flagged),
        cmocka_unit_test(a_stack_has_its_fundamental_even_if_that_is_weak_or_missing),
        cmocka_unit_test(a_noisy_stack_does_not_fall_to_a_fraction_of_its_pitch),
        cmocka_unit_test(amplitude_modulation_is_the_mean_change_of_level),
        cmocka_unit_test(song_has_entropy_mean_frequency_and_modulation),
        cmocka_unit_test(the_patch_is_the_same_at_any_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
