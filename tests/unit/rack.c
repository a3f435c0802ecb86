#include "core/detect/model.h"
/* Two live listeners in one rack, of which one gets its audio late. */
#include "core/memory.h"
#include "tests/support/check.h"
#include "tests/support/heard.h"

#include <stdlib.h>

enum {
    RATE_HZ = 250000,
    PUSH_FRAMES = 500,
    LATE_PUSHES = 9, /* The neighbour's audio comes 18 ms late. */
    N_CALLS = 8,
};

struct tally {
    size_t n_calls, n_overheard, n_open;
    uint64_t onset_delays[N_CALLS]; /* The frames from the start of each own call to its onset. */
};

static double own_onset_s(size_t call)
{
    return 0.95 + 0.3 * (double)call;
}

static void count(struct tally *tally, struct squeak_listener *listener)
{
    for (struct squeak_finding found; squeak_next(listener, &found) > 0;) {
        for (size_t i = 0; found.kind == SQUEAK_ONSET && i < N_CALLS; i++)
            if (fabs((double)found.onset_frame / RATE_HZ - own_onset_s(i)) < 0.01)
                tally->onset_delays[i] = listener_next_frame(listener) - found.onset_frame;
        tally->n_calls += found.kind == SQUEAK_CALL;
        tally->n_calls -= found.kind == SQUEAK_INTERFERENCE;
        tally->n_overheard += found.kind == SQUEAK_OVERHEARD;
        tally->n_open += found.kind == SQUEAK_ONSET;
        tally->n_open -= found.kind == SQUEAK_CALL || found.kind == SQUEAK_RETRACT;
    }
}

/* Returns what the first cage finds. It has calls of its own, and between them its neighbour's. */
static struct tally listen_in_rack(const struct detector_config *detector, bool compares)
{
    struct audio audio[] = {audio_hiss(RATE_HZ, 3.4, 0.002, 1), audio_hiss(RATE_HZ, 3.4, 0.002, 2)};
    for (size_t i = 0; i < N_CALLS; i++) {
        audio_add(&audio[0], (struct sweep){own_onset_s(i), 0.04, 55e3, 75e3, 0.05});
        audio_add(&audio[0], (struct sweep){own_onset_s(i) - 0.15, 0.05, 90e3, 70e3, 0.03});
        audio_add(&audio[1], (struct sweep){own_onset_s(i) - 0.15, 0.05, 90e3, 70e3, 0.2});
    }
    struct rack *rack = rack_create(false);
    struct squeak_listener *listeners[2];
    for (size_t i = 0; i < 2; i++) {
        struct listener_config config = listener_config_of_mono(detector, RATE_HZ);
        config.rack = rack;
        if (compares)
            rack_add(rack, "", i ? "b" : "a", channel_set_of(1), detector, config.microphones);
        listeners[i] = listener_create(&config);
    }
    struct tally tally = {0};
    for (size_t push = 0; (push + 1) * PUSH_FRAMES <= audio[0].n; push++) {
        for (size_t i = 0; i < 2 && push >= i * LATE_PUSHES; i++) {
            listener_set_times(listeners[i], 0, (double)push * PUSH_FRAMES / RATE_HZ);
            squeak_push(listeners[i], audio[i].samples + (push - i * LATE_PUSHES) * PUSH_FRAMES,
                        PUSH_FRAMES);
        }
        count(&tally, listeners[0]);
    }
    for (size_t i = 0; i < 2; i++) {
        squeak_destroy(listeners[i]);
        free(audio[i].samples);
    }
    rack_destroy(rack);
    return tally;
}

TEST(onsets_wait_for_no_neighbour_with_or_without_a_model)
{
    struct model *model = NEW(struct model);
    model->kind = MODEL_PERCEPTRON;
    model->perceptron.verdict = 2;
    model->decoding = (struct decoding){.gap = 2, .min_length = 2, .min_evidence = 2};
    for (int has_model = 0; has_model < 2; has_model++) {
        struct detector_config detector = preset_detectors[PRESET_MOUSE];
        detector.model = has_model ? model : NULL;
        struct tally apart = listen_in_rack(&detector, false);
        struct tally compared = listen_in_rack(&detector, true);
        assert_int_equal(apart.n_calls, 2 * N_CALLS);
        assert_int_equal(compared.n_calls, N_CALLS);
        assert_int_equal(compared.n_overheard, N_CALLS);
        assert_int_equal(compared.n_open, 0);
        assert_between(apart.onset_delays[N_CALLS - 1], 1, 0.01 * RATE_HZ);
        assert_memory_equal(compared.onset_delays, apart.onset_delays, sizeof apart.onset_delays);
    }
    free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(onsets_wait_for_no_neighbour_with_or_without_a_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
