#include "core/detect/model.h"
#include "core/detect/fitting.h"
#include "core/memory.h"
#include "tests/support/check.h"
#include "tests/support/heard.h"

#include <stdlib.h>

enum {
    RATE_HZ = 32000,
    N_CALLS = 8,
};

static struct example *random_example(struct random *random)
{
    struct example *example = NEW(struct example);
    uint8_t *codes = (uint8_t *)example->features;
    for (size_t i = 0; i < sizeof example->features; i++)
        codes[i] = (uint8_t)random_index(random, 160);
    struct interval calls[] = {{0.1, 0.2}, {0.204, 0.21}, {0.5, 0.8}};
    example_label(example, (struct tick_times){0, 0.001},
                  &(struct intervals){calls, COUNT_OF(calls)}, (struct interval){0.05, 0.85});
    return example;
}

/* The slope of the loss along a layer's gradient is the length of that gradient. */
TEST(the_gradient_of_every_layer_is_the_slope_of_the_loss)
{
    struct random random = {1};
    struct example *example = random_example(&random);
    struct network *networks = NEW_ARRAY(struct network, 4);
    struct network *gradient = networks + 1, *moved = networks + 2, *unused = networks + 3;
    network_randomise(networks, &random);
    struct activations activations = activations_create(EXAMPLE_STEPS);
    struct activations errors = activations_create(EXAMPLE_STEPS);
    network_differentiate(networks, example, &activations, &errors, gradient);
    for (size_t index = 1; index < N_LAYERS; index++) {
        size_t first = layer_first_weight(index);
        size_t end = layer_first_weight(index + 1);
        double length = vector_normalise(gradient->weights + first, end - first);
        double slope = 0;
        for (int side = -1; side <= 1; side += 2) {
            *moved = *networks;
            for (size_t i = first; i < end; i++)
                moved->weights[i] += 0.0002F * (float)side * gradient->weights[i];
            slope += side * network_differentiate(moved, example, &activations, &errors, unused) /
                     0.0004;
        }
        assert_true(length > 0.01);
        assert_near(slope / length, 1, 0.02);
    }
    activations_free(&activations);
    activations_free(&errors);
    free(networks);
    free(example);
}

TEST(the_network_gives_the_same_step_by_step_as_in_training)
{
    struct example *example = random_example(&(struct random){2});
    struct activations whole = activations_create(EXAMPLE_STEPS);
    struct activations stream = activations_create(1);
    network_run(&built_in_network, &whole, example->features, 0, EXAMPLE_STEPS);
    for (size_t step = 0; step < EXAMPLE_STEPS; step++) {
        network_run(&built_in_network, &stream, &example->features[step], step, 1);
        assert_near(*activations_at(&stream, ONSET_LAYER, step),
                    *activations_at(&whole, ONSET_LAYER, step), 0.01);
        assert_near(activations_at(&stream, CALL_LAYER, step)[1],
                    activations_at(&whole, CALL_LAYER, step)[1], 0.01);
    }
    activations_free(&whole);
    activations_free(&stream);
    free(example);
}

static double onset_s_of(size_t call)
{
    return 1.2 + 0.17 * (double)call;
}

static struct audio audio_of_song(void)
{
    struct audio audio = audio_hiss(RATE_HZ, 3, 0.002, 1);
    for (size_t i = 0; i < N_CALLS; i++)
        for (int harmonic = 1; harmonic < 8; harmonic++)
            audio_add(&audio,
                      (struct sweep){onset_s_of(i), 0.07, 900 * harmonic, 700 * harmonic, 0.02});
    return audio;
}

TEST(how_audio_is_cut_into_pushes_changes_nothing)
{
    const struct detector_config *config = &preset_detectors[PRESET_FINCH];
    struct audio audio = audio_of_song();
    struct heard whole = hear_audio(config, audio, 0);
    assert_int_equal(whole.n, N_CALLS);
    for (size_t push_frames = 7; push_frames < 100000; push_frames *= 13) {
        struct heard cut = hear_audio(config, audio, push_frames);
        assert_int_equal(cut.n, whole.n);
        for (size_t i = 0; i < cut.n; i++) {
            assert_int_equal(cut.calls[i]->onset_frame, whole.calls[i]->onset_frame);
            assert_int_equal(cut.calls[i]->offset_frame, whole.calls[i]->offset_frame);
        }
        heard_free(&cut);
    }
    heard_free(&whole);
    free(audio.samples);
}

/* Checks how soon each onset and call comes, and counts the findings of each kind. */
static void time_findings(const struct detector_config *config,
                          size_t counts[SQUEAK_SENSITIVITY + 1])
{
    struct audio audio = audio_of_song();
    struct squeak_listener *listener = listen_to_mono(config, RATE_HZ);
    for (size_t n_pushed = 8; n_pushed <= audio.n; n_pushed += 8) {
        squeak_push(listener, audio.samples + n_pushed - 8, 8);
        for (struct squeak_finding finding; squeak_next(listener, &finding) > 0;) {
            double since_onset_s = (double)n_pushed / RATE_HZ - onset_s_of(counts[finding.kind]++);
            if (finding.kind == SQUEAK_ONSET)
                assert_between(since_onset_s, 0, 0.01);
            /* A clear silence ends a call after half of gap_ms. */
            if (finding.kind == SQUEAK_CALL)
                assert_between((double)(n_pushed - finding.offset_frame) / RATE_HZ, 0,
                               0.04 + config->gap_ms / 2e3);
        }
    }
    squeak_destroy(listener);
    free(audio.samples);
}

TEST(onsets_do_not_wait_and_calls_wait_40_ms_beyond_the_gap)
{
    size_t counts[SQUEAK_SENSITIVITY + 1] = {0};
    time_findings(&preset_detectors[PRESET_FINCH], counts);
    assert_int_equal(counts[SQUEAK_ONSET], N_CALLS);
    assert_int_equal(counts[SQUEAK_CALL], N_CALLS);
}

TEST(an_onset_that_the_later_output_denies_is_retracted)
{
    struct detector_config config = preset_detectors[PRESET_FINCH];
    struct model *model = NEW(struct model);
    model->kind = MODEL_NETWORK;
    model->decoding = built_in_decoding(&config);
    model->network = built_in_network;
    for (size_t tick = 1; tick <= STEP_TICKS; tick++)
        model->network.weights[N_WEIGHTS - tick] = -100;
    config.model = model;
    size_t counts[SQUEAK_SENSITIVITY + 1] = {0};
    time_findings(&config, counts);
    assert_int_equal(counts[SQUEAK_ONSET], N_CALLS);
    assert_int_equal(counts[SQUEAK_RETRACT], N_CALLS);
    free(model);
}

TEST(weights_that_overflow_answer_every_onset)
{
    struct detector_config config = preset_detectors[PRESET_FINCH];
    struct model *model = NEW(struct model);
    model->kind = MODEL_NETWORK;
    model->decoding = built_in_decoding(&config);
    config.model = model;
    struct audio audio = audio_of_song();
    for (int n_signs = 1; n_signs <= 2; n_signs++) {
        for (size_t i = 0; i < N_WEIGHTS; i++)
            model->network.weights[i] = n_signs == 2 && i % 7 == 0 ? -99 : 99;
        struct heard heard = hear_audio(&config, audio, 0);
        assert_int_equal(heard.n_onsets, heard.n + heard.n_retracts + heard.n_interference);
        heard_free(&heard);
    }
    free(audio.samples);
    free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gradient_of_every_layer_is_the_slope_of_the_loss),
        cmocka_unit_test(the_network_gives_the_same_step_by_step_as_in_training),
        cmocka_unit_test(how_audio_is_cut_into_pushes_changes_nothing),
        cmocka_unit_test(onsets_do_not_wait_and_calls_wait_40_ms_beyond_the_gap),
        cmocka_unit_test(an_onset_that_the_later_output_denies_is_retracted),
        cmocka_unit_test(weights_that_overflow_answer_every_onset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
