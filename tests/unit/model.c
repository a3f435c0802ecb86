#include "core/detect/model.h"
#include "core/memory.h"
#include "core/random.h"
#include "tests/support/check.h"
#include "tests/support/heard.h"

#include <stdlib.h>

enum {
    RATE_HZ = 250000,
    N_CALLS = 8,
};

static struct audio audio_of_calls(void)
{
    struct audio audio = audio_hiss(RATE_HZ, 2, 0.002, 1);
    for (size_t i = 0; i < N_CALLS; i++)
        audio_add(&audio, (struct sweep){0.4 + 0.17 * (double)i, 0.04, 55e3, 75e3, 0.02});
    return audio;
}

/* It follows the default detector, but for a little of every cue. The caller frees its model. */
static struct detector_config with_model(float verdict)
{
    struct model *model = NEW(struct model);
    struct random random = {0};
    for (size_t i = 0; i < N_WEIGHTS; i++)
        ((float *)&model->network)[i] = (float)(0.01 * random_normal(&random));
    model->network.verdict = verdict;
    model->network.last_bias = verdict ? 0 : -10;
    model->decoding = (struct decoding){.gap = 2, .min_length = 2, .min_evidence = 2};
    struct detector_config config = preset_detectors[PRESET_MOUSE];
    config.model = model;
    return config;
}

TEST(how_audio_is_cut_into_pushes_changes_nothing)
{
    struct detector_config config = with_model(2);
    struct audio audio = audio_of_calls();
    struct heard whole = hear_audio(&config, audio, 0);
    assert_int_equal(whole.n, N_CALLS);
    for (size_t push_frames = 7; push_frames < 100000; push_frames *= 13) {
        struct heard cut = hear_audio(&config, audio, push_frames);
        assert_int_equal(cut.n, whole.n);
        for (size_t i = 0; i < cut.n; i++) {
            assert_int_equal(cut.calls[i]->onset_frame, whole.calls[i]->onset_frame);
            assert_int_equal(cut.calls[i]->offset_frame, whole.calls[i]->offset_frame);
        }
        heard_free(&cut);
    }
    heard_free(&whole);
    free(audio.samples);
    free((void *)config.model);
}

struct timing {
    uint64_t n_pushed;
    uint64_t onsets_at[N_CALLS], max_call_delay;
    size_t n_onsets, n_retracts, n_calls;
};

static void note_finding(struct timing *timing, const struct squeak_finding *finding)
{
    if (finding->kind == SQUEAK_ONSET) {
        assert_true(timing->n_onsets < N_CALLS);
        timing->onsets_at[timing->n_onsets++] = timing->n_pushed;
    }
    if (finding->kind == SQUEAK_CALL)
        timing->max_call_delay =
            size_max(timing->max_call_delay, timing->n_pushed - finding->offset_frame);
    timing->n_retracts += finding->kind == SQUEAK_RETRACT;
    timing->n_calls += finding->kind == SQUEAK_CALL;
}

/* After the noise floor has been learned, which holds the first calls back. */
static struct timing time_events(struct detector_config config)
{
    enum {
        PUSH_FRAMES = 125
    };
    config.max_duration_ms = 300;
    struct timing timing = {0};
    struct audio audio = audio_of_calls();
    struct squeak_listener *listener = listen_to_mono(&config, RATE_HZ);
    while ((timing.n_pushed += PUSH_FRAMES) <= audio.n) {
        squeak_push(listener, audio.samples + timing.n_pushed - PUSH_FRAMES, PUSH_FRAMES);
        for (struct squeak_finding finding; squeak_next(listener, &finding) > 0;)
            note_finding(&timing, &finding);
    }
    squeak_destroy(listener);
    free(audio.samples);
    free((void *)config.model);
    return timing;
}

TEST(onsets_do_not_wait_and_calls_wait_40_ms_beyond_the_gap)
{
    struct timing plain = time_events(preset_detectors[PRESET_MOUSE]);
    struct timing agreeing = time_events(with_model(2));
    struct timing denying = time_events(with_model(0));
    assert_int_equal(plain.n_onsets, N_CALLS);
    assert_memory_equal(agreeing.onsets_at, plain.onsets_at, sizeof plain.onsets_at);
    assert_memory_equal(denying.onsets_at, plain.onsets_at, sizeof plain.onsets_at);
    assert_int_equal(agreeing.n_calls, N_CALLS);
    assert_int_equal(denying.n_retracts, N_CALLS);
    assert_true(agreeing.max_call_delay <= (40 + 2 * STEP_MS) * RATE_HZ / 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(how_audio_is_cut_into_pushes_changes_nothing),
        cmocka_unit_test(onsets_do_not_wait_and_calls_wait_40_ms_beyond_the_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
