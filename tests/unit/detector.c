#include "core/memory.h"
#include "core/spectrum/lines.h"
#include "tests/support/check.h"
#include "tests/support/heard.h"

#include <stdlib.h>

static const double hiss_rms = 0.002;
static const struct detector_config *const mouse = &preset_detectors[PRESET_MOUSE];

/* `count` calls of 40 ms, one every period. */
struct train {
    size_t count;
    double first_s, period_s;
};

static struct audio audio_with_train(uint32_t rate_hz, double seconds, struct train train)
{
    struct audio audio = audio_hiss(rate_hz, seconds, hiss_rms, 1);
    for (size_t i = 0; i < train.count; i++)
        audio_add(&audio, (struct sweep){train.first_s + (double)i * train.period_s, 0.04,
                                         55e3 + 1e3 * (double)(i % 7), 75e3, i % 3 ? 0.01 : 0.2});
    return audio;
}

/* Frees the audio, and returns how many onsets were retracted. */
static size_t assert_hears_train(const struct detector_config *voice, struct audio audio,
                                 struct train train)
{
    struct heard heard = hear_audio(voice, audio, 0);
    assert_int_equal(heard.n, train.count);
    assert_int_equal(heard.n_onsets, heard.n + heard.n_retracts);
    for (size_t i = 0; i < heard.n; i++) {
        double onset_s = train.first_s + (double)i * train.period_s;
        assert_near((double)heard.calls[i]->onset_frame / audio.rate_hz, onset_s, 0.003);
        assert_near((double)heard.calls[i]->offset_frame / audio.rate_hz, onset_s + 0.04, 0.003);
    }
    size_t n_retracts = heard.n_retracts;
    heard_free(&heard);
    free(audio.samples);
    return n_retracts;
}

static void drop_features(void *user, uint64_t step, const struct step_features *features)
{
    (void)user, (void)step, (void)features;
}

/* Writes for each period the frame at which its call was announced, or 0 if there was no call. */
static void time_announcements(struct audio audio, size_t period_frames, bool sees_every_column,
                               size_t *announced)
{
    struct listener_config config = listener_config_of_mono(mouse, audio.rate_hz);
    /* A detector that gives features never searches coarsely. */
    config.feature_sink.take = sees_every_column ? drop_features : NULL;
    struct squeak_listener *listener = listener_create(&config);
    for (size_t end = 125, latest = 0; end <= audio.n; end += 125) {
        squeak_push(listener, audio.samples + end - 125, 125);
        for (struct squeak_finding finding; squeak_next(listener, &finding);)
            if (finding.kind == SQUEAK_ONSET)
                latest = end;
            else if (finding.kind == SQUEAK_CALL)
                announced[finding.onset_frame / period_frames] = latest;
    }
    squeak_destroy(listener);
}

struct faint_sweeps {
    size_t n, period_frames;
    double duration_step_s, least_amplitude, amplitude_step; /* Amplitudes are over the hiss. */
};

/* Counts the calls of the full search that the coarse one loses, or announces over 1 ms later. */
static size_t count_worse_calls(struct faint_sweeps sweeps)
{
    double period_s = (double)sweeps.period_frames / 250000;
    struct audio audio = audio_hiss(250000, (double)sweeps.n * period_s, hiss_rms, 5);
    for (size_t i = 0; i < sweeps.n; i++) {
        double duration_s = 0.006 + sweeps.duration_step_s * (double)(i % 8);
        double rise_hz = (double)((int)(i % 9) - 4) * 12e3;
        double amplitude = sweeps.least_amplitude + sweeps.amplitude_step * (double)(i % 13);
        audio_add(&audio,
                  (struct sweep){((double)i + 0.2) * period_s + 1e-4 * (double)(i % 11), duration_s,
                                 75e3 - rise_hz / 2, 75e3 + rise_hz / 2, hiss_rms * amplitude});
    }
    size_t *full = NEW_ARRAY(size_t, sweeps.n), *coarse = NEW_ARRAY(size_t, sweeps.n);
    time_announcements(audio, sweeps.period_frames, true, full);
    time_announcements(audio, sweeps.period_frames, false, coarse);
    size_t n_found = 0, n_worse = 0;
    for (size_t i = 0; i < sweeps.n; i++) {
        n_found += full[i] > 0;
        n_worse += full[i] && (!coarse[i] || coarse[i] > full[i] + 250);
    }
    /* The sweeps lie on both sides of the threshold. */
    assert_in_range(n_found, sweeps.n / 4, 3 * sweeps.n / 4);
    free(full);
    free(coarse);
    free(audio.samples);
    return n_worse;
}

TEST(the_coarse_search_finds_the_faintest_calls_as_soon_as_the_full_one)
{
    assert_int_equal(count_worse_calls((struct faint_sweeps){200, 20000, 0.004, 0.35, 0.03}), 0);
    /* Longer sweeps are found when fainter. A few of them then turn on the last digits of the noise
     * floor, however eager the coarse search is. One that needs half as much again costs 13. */
    assert_in_range(count_worse_calls((struct faint_sweeps){600, 25000, 0.008, 0.28, 0.025}), 0, 6);
}

TEST(any_chunking_gives_the_same_calls)
{
    struct audio audio = audio_hiss(250000, 4, 0, 1);
    struct simulator *simulator =
        simulator_create(&(struct simulation){3, 0.35, .variation = 1}, 250000, NULL, NULL);
    simulator_render(simulator, audio.samples, audio.n);
    simulator_destroy(simulator);
    audio_add(&audio, (struct sweep){1.5, 2, 40e3, 40e3, 0.02});
    struct heard whole = hear_audio(mouse, audio, audio.n);
    assert_true(whole.n > 10);
    static const size_t chunks[] = {0, 1, 125, 511};
    for (size_t c = 0; c < COUNT_OF(chunks); c++) {
        struct heard cut = hear_audio(mouse, audio, chunks[c]);
        assert_int_equal(cut.n, whole.n);
        for (size_t i = 0; i < cut.n; i++) {
            assert_int_equal(cut.calls[i]->onset_frame, whole.calls[i]->onset_frame);
            assert_int_equal(cut.calls[i]->offset_frame, whole.calls[i]->offset_frame);
            assert_memory_equal(&cut.calls[i]->patch, &whole.calls[i]->patch, sizeof(struct patch));
        }
        heard_free(&cut);
    }
    heard_free(&whole);
    free(audio.samples);
}

TEST(rate_gain_offset_and_depth_change_nothing)
{
    static const struct {
        uint32_t rate_hz;
        float gain, offset, levels;
    } rigs[] = {{192000, 1, 0, 0x1p15F},     {250000, 1e-3F, 0, 0x1p23F},
                {256000, 4, 0, 0x1p15F},     {300000, 1, 0.3F, 0x1p15F},
                {384000, 1, -0.5F, 0x1p11F}, {500000, 0.1F, 0, 0x1p15F}};
    struct train train = {8, 0.1, 0.13};
    for (size_t r = 0; r < COUNT_OF(rigs); r++) {
        struct audio audio = audio_with_train(rigs[r].rate_hz, 1.3, train);
        for (size_t i = 0; i < audio.n; i++)
            audio.samples[i] =
                roundf((rigs[r].gain * audio.samples[i] + rigs[r].offset) * rigs[r].levels) /
                rigs[r].levels;
        assert_int_equal(assert_hears_train(mouse, audio, train), 0);
    }
}

TEST(calls_20_ms_apart_stay_apart_from_the_first_sample_on)
{
    struct train train = {50, 0, 0.06};
    assert_hears_train(mouse, audio_with_train(250000, 3, train), train);
}

TEST(a_call_is_found_at_either_end_of_any_length)
{
    static const double lengths_s[] = {0.04, 0.07, 0.2, 0.499, 0.51, 1};
    for (size_t i = 0; i < COUNT_OF(lengths_s); i++)
        for (int at_end = 0; at_end < 2; at_end++) {
            struct train train = {1, at_end * (lengths_s[i] - 0.04), 1};
            assert_hears_train(mouse, audio_with_train(250000, lengths_s[i], train), train);
        }
    struct train none = {0};
    assert_hears_train(mouse, audio_with_train(250000, 0, none), none);
    assert_hears_train(mouse, audio_with_train(250000, 0.001, none), none);
}

TEST(tones_that_come_and_go_hide_no_call_and_make_none)
{
    static const double amplitudes[] = {0.0004, 0.0007, 0.001, 0.002, 0.01, 0.1};
    struct train train = {14, 0.15, 0.3};
    for (size_t i = 0; i < COUNT_OF(amplitudes); i++) {
        struct audio audio = audio_with_train(250000, 4.5, train);
        audio_add(&audio, (struct sweep){0, 4.5, 90e3, 90e3, amplitudes[i]});
        audio_add(&audio, (struct sweep){0.9, 1.3, 45e3, 45e3, amplitudes[i]});
        audio_add(&audio, (struct sweep){3, 1.5, 38e3, 38e3, amplitudes[i]});
        assert_between(assert_hears_train(mouse, audio, train), 0, 2);
    }
}

/* Noise has peaks that a faint line's track can follow, which must not keep its pitch masked. */
TEST(a_line_ends_soon_after_its_tone_however_faint_that_was)
{
    struct audio audio = audio_hiss(250000, 10, hiss_rms, 1);
    for (int i = 0; i < 8; i++) {
        double pitch_hz = 40e3 + 10e3 * i;
        audio_add(&audio, (struct sweep){0, 2, pitch_hz, pitch_hz, hiss_rms * (0.25 + 0.1 * i)});
    }
    struct spectrogram *spectrogram = spectrogram_create(mouse, audio.rate_hz, 600);
    struct lines *lines = lines_create(spectrogram, mouse, spectrogram->coarse_stride);
    float *no_noise = NEW_ARRAY(float, spectrogram->n_bins);
    double masked_until_s = 0;
    for (size_t done = 0; done < audio.n;) {
        uint64_t column = spectrogram->n_columns;
        done += spectrogram_feed(spectrogram, audio.samples + done, audio.n - done);
        if (spectrogram->n_columns > column)
            lines_update(lines);
        if (lines_background(lines, no_noise, column) != no_noise)
            masked_until_s = (double)done / audio.rate_hz;
    }
    assert_between(masked_until_s, 2, 6);
    free(no_noise);
    lines_destroy(lines);
    spectrogram_destroy(spectrogram);
    free(audio.samples);
}

TEST(steps_in_gain_and_digital_silence_make_no_call)
{
    struct train train = {4, 0.7, 1};
    struct audio audio = audio_with_train(250000, 4, train);
    static const float gains[] = {1, 1, 4, 4, 0.25F, 0.25F, 0, 1};
    for (size_t i = 0; i < audio.n; i++)
        audio.samples[i] *= gains[i / 125000];
    assert_hears_train(mouse, audio, train);
}

TEST(a_pitch_jump_stays_one_call)
{
    struct audio audio = audio_hiss(250000, 1, hiss_rms, 1);
    audio_add(&audio, (struct sweep){0.6, 0.02, 55e3, 57e3, 0.1});
    audio_add(&audio, (struct sweep){0.622, 0.018, 85e3, 83e3, 0.004});
    assert_hears_train(mouse, audio, (struct train){1, 0.6, 1});
}

TEST(limits_on_band_duration_and_gap_apply)
{
    struct detector_config narrow = *mouse, long_only = *mouse, short_only = *mouse,
                           joining = *mouse;
    narrow.high_hz = 45e3;
    long_only.min_duration_ms = 60;
    joining.gap_ms = 80;
    struct audio audio = audio_with_train(250000, 1.2, (struct train){3, 0.6, 0.1});
    const struct detector_config *voices[] = {mouse, &narrow, &long_only, &joining};
    static const size_t counts[] = {3, 0, 0, 1};
    for (size_t i = 0; i < COUNT_OF(voices); i++) {
        struct heard heard = hear_audio(voices[i], audio, 0);
        assert_int_equal(heard.n, counts[i]);
        heard_free(&heard);
    }
    free(audio.samples);

    short_only.max_duration_ms = 100;
    audio = audio_hiss(250000, 1.2, hiss_rms, 1);
    audio_add(&audio, (struct sweep){0.5, 0.37, 40e3, 100e3, 0.05});
    assert_between(assert_hears_train(&short_only, audio, (struct train){0}), 1, 2);
}

TEST(a_bout_of_long_rat_calls_never_becomes_background)
{
    struct audio audio = audio_hiss(192000, 10, hiss_rms, 1);
    for (int i = 0; i < 3; i++)
        audio_add(&audio, (struct sweep){3.2 * i, 3, 22e3, 22e3, 0.05});
    struct heard heard = hear_audio(&preset_detectors[PRESET_RAT], audio, 0);
    assert_int_equal(heard.n, 3);
    for (size_t i = 0; i < heard.n; i++)
        assert_near(heard.calls[i]->measures.values[MEASURE_DURATION_MS], 3000, 5);
    heard_free(&heard);
    free(audio.samples);
}

TEST(syllables_are_found_and_clicks_are_not)
{
    static const uint32_t rates_hz[] = {32000, 44100, 48000};
    struct train train = {20, 0.05, 0.1};
    for (size_t r = 0; r < COUNT_OF(rates_hz); r++) {
        struct audio audio = audio_hiss(rates_hz[r], 2.2, hiss_rms, 1);
        for (size_t i = 0; i < train.count; i++) {
            double onset_s = train.first_s + (double)i * train.period_s;
            for (int harmonic = 1; harmonic < 6; harmonic++)
                audio_add(&audio,
                          (struct sweep){onset_s, 0.04, 700 * harmonic, 600 * harmonic, 0.01});
            audio.samples[(size_t)((onset_s + 0.07) * audio.rate_hz)] = 0.9F;
        }
        assert_hears_train(&preset_detectors[PRESET_FINCH], audio, train);
    }
}

TEST(frames_count_on_past_a_gap_and_past_32_bits)
{
    struct audio audio = audio_with_train(250000, 1, (struct train){1, 0.7, 1});
    struct heard heard = {0};
    struct squeak_listener *listener = listen_to_mono(mouse, 250000);
    squeak_push(listener, audio.samples, audio.n);
    uint64_t resumed = UINT32_MAX - 1000;
    squeak_skip(listener, resumed - audio.n);
    squeak_push(listener, audio.samples, audio.n);
    heard_take(&heard, listener);
    assert_int_equal(heard.n, 2);
    assert_near(heard.calls[1]->onset_frame - resumed, 175000, 500);
    squeak_destroy(listener);
    heard_free(&heard);
    free(audio.samples);
}

TEST(the_simulated_cage_is_heard_and_the_idle_one_is_silent)
{
    struct heard busy = hear_simulation((struct simulation){5, 0.3, .variation = 1}, 60);
    size_t n_right = 0;
    for (size_t i = 0; i < busy.n; i++)
        n_right += busy.shapes[i] >= 0;
    assert_between(busy.n_true, 200, 400);
    assert_between(2.0 * (double)n_right / (double)(busy.n + busy.n_true), 0.99, 1);
    struct heard idle = hear_simulation((struct simulation){5, .equipment = true}, 200);
    assert_int_equal(idle.n, 0);
    assert_between(idle.n_retracts, 0, 1);
    heard_free(&busy);
    heard_free(&idle);
}

TEST(the_simulator_does_not_depend_on_its_blocks)
{
    enum {
        N_FRAMES = 500000
    };
    struct simulation simulation = {9, 0.3, .variation = 1, .equipment = true};
    float *samples[2];
    for (int cut = 0; cut < 2; cut++) {
        samples[cut] = NEW_ARRAY(float, N_FRAMES);
        struct simulator *simulator = simulator_create(&simulation, 250000, NULL, NULL);
        for (size_t done = 0, count = cut ? 125 : N_FRAMES; done < N_FRAMES; done += count)
            simulator_render(simulator, samples[cut] + done, count);
        simulator_destroy(simulator);
    }
    assert_memory_equal(samples[0], samples[1], N_FRAMES * sizeof(float));
    free(samples[0]);
    free(samples[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_coarse_search_finds_the_faintest_calls_as_soon_as_the_full_one),
        cmocka_unit_test(any_chunking_gives_the_same_calls),
        cmocka_unit_test(rate_gain_offset_and_depth_change_nothing),
        cmocka_unit_test(calls_20_ms_apart_stay_apart_from_the_first_sample_on),
        cmocka_unit_test(a_call_is_found_at_either_end_of_any_length),
        cmocka_unit_test(tones_that_come_and_go_hide_no_call_and_make_none),
        cmocka_unit_test(a_line_ends_soon_after_its_tone_however_faint_that_was),
        cmocka_unit_test(steps_in_gain_and_digital_silence_make_no_call),
        cmocka_unit_test(a_pitch_jump_stays_one_call),
        cmocka_unit_test(limits_on_band_duration_and_gap_apply),
        cmocka_unit_test(a_bout_of_long_rat_calls_never_becomes_background),
        cmocka_unit_test(syllables_are_found_and_clicks_are_not),
        cmocka_unit_test(frames_count_on_past_a_gap_and_past_32_bits),
        cmocka_unit_test(the_simulated_cage_is_heard_and_the_idle_one_is_silent),
        cmocka_unit_test(the_simulator_does_not_depend_on_its_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
