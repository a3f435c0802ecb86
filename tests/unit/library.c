/* libsqueak as its users have it: the shared library, through its header alone. */
#include "core/random.h"
#include "core/squeak.h"
#include "tests/support/check.h"

#include <cblas.h>
#include <fftw3.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    RATE_HZ = 250000,
    N_FRAMES = 2 * RATE_HZ,
    N_CALLS = 6,
    CALL_FRAMES = RATE_HZ / 25,
    MAX_FINDINGS = 400,
};

static const struct squeak_options mouse = {.preset = "mouse", .rate_hz = RATE_HZ};

static size_t onset_of(size_t call)
{
    return (size_t)((0.3 + 0.27 * (double)call) * RATE_HZ);
}

/* Each channel has the same rising calls at its own amplitude, in a hiss of its own. */
static float *make_frames(int n_channels, const double *amplitudes)
{
    float *frames = malloc(N_FRAMES * (size_t)n_channels * sizeof *frames);
    struct random random = {1};
    for (size_t i = 0; i < N_FRAMES * (size_t)n_channels; i++)
        frames[i] = (float)random_between(&random, -0.002, 0.002);
    for (size_t call = 0; call < N_CALLS; call++)
        for (size_t i = 0; i < CALL_FRAMES; i++) {
            double t = (double)i / RATE_HZ;
            double ramp = fmin(1, fmin((double)i, (double)(CALL_FRAMES - i)) / 200);
            for (int channel = 0; channel < n_channels; channel++)
                frames[(onset_of(call) + i) * (size_t)n_channels + (size_t)channel] +=
                    (float)(amplitudes[channel] * ramp * sin(2 * M_PI * (55e3 + 250e3 * t) * t));
        }
    return frames;
}

struct outcome {
    struct squeak_finding findings[MAX_FINDINGS];
    double mean_hz[MAX_FINDINGS];
    size_t n, counts[SQUEAK_SOUNDING + 1];
};

static void take(struct squeak_listener *listener, struct outcome *outcome)
{
    for (; outcome->n < MAX_FINDINGS && squeak_next(listener, &outcome->findings[outcome->n]) > 0;
         outcome->n++) {
        const struct squeak_finding *finding = &outcome->findings[outcome->n];
        outcome->counts[finding->kind]++;
        squeak_measure(finding->call, "mean_hz", &outcome->mean_hz[outcome->n]);
    }
}

/* It asserts nothing, so that any thread may use it. A failure shows as an empty outcome. */
static struct outcome listen_to(struct squeak_options options, const float *frames,
                                size_t push_frames)
{
    struct outcome outcome = {0};
    struct squeak_listener *listener;
    squeak_create(&options, &listener, NULL);
    size_t n_channels = options.n_channels ? (size_t)options.n_channels : 1;
    for (size_t done = 0; done < N_FRAMES; done += push_frames) {
        squeak_push(listener, frames + done * n_channels,
                    push_frames < N_FRAMES - done ? push_frames : N_FRAMES - done);
        take(listener, &outcome);
    }
    squeak_finish(listener);
    take(listener, &outcome);
    squeak_destroy(listener);
    return outcome;
}

static void assert_same(const struct outcome *a, const struct outcome *b)
{
    assert_int_equal(a->n, b->n);
    assert_memory_equal(a->mean_hz, b->mean_hz, sizeof a->mean_hz);
    for (size_t i = 0; i < a->n; i++) {
        assert_int_equal(a->findings[i].kind, b->findings[i].kind);
        assert_int_equal(a->findings[i].onset_frame, b->findings[i].onset_frame);
        assert_int_equal(a->findings[i].offset_frame, b->findings[i].offset_frame);
    }
}

TEST(a_call_answers_its_onset_and_can_be_read)
{
    float *frames = make_frames(1, (double[]){0.1});
    struct squeak_listener *listener;
    assert_int_equal(squeak_create(&mouse, &listener, NULL), SQUEAK_OK);
    assert_int_equal(squeak_push(listener, frames, N_FRAMES), SQUEAK_OK);
    struct squeak_finding onset, found;
    assert_int_equal(squeak_next(listener, &onset), 1);
    assert_int_equal(squeak_next(listener, &found), 1);
    assert_true(onset.kind == SQUEAK_ONSET && found.kind == SQUEAK_CALL && onset.id == found.id);
    assert_true(found.cage == 1 && found.channel == 1);
    assert_near(found.onset_frame, onset_of(0), 300);
    double value;
    for (size_t i = 0; squeak_measure_name(i); i++)
        assert_int_equal(squeak_measure(found.call, squeak_measure_name(i), &value), SQUEAK_OK);
    squeak_measure(found.call, "mean_hz", &value);
    assert_near(value, 65e3, 500);
    const char *shape;
    squeak_shape(found.call, &shape);
    assert_string_equal(shape, "up");
    struct squeak_pitches contour;
    squeak_contour(found.call, &contour);
    assert_near(contour.pitch_hz[lround(10 / contour.step_ms)], 60e3, 500);
    uint8_t cells[SQUEAK_PATCH_SIDE][SQUEAK_PATCH_SIDE];
    squeak_patch(found.call, cells);
    assert_true(cells[32][23] > 20 && cells[32][50] == 0);

    squeak_next(listener, &onset);
    squeak_next(listener, &found);
    squeak_measure(found.call, "interval_ms", &value);
    assert_near(value, 230, 3);

    assert_int_equal(squeak_measure(found.call, "loudness", &value), SQUEAK_BAD_ARGUMENT);
    assert_true(squeak_measure(NULL, "mean_hz", &value) < 0 &&
                squeak_measure(found.call, NULL, &value) < 0 &&
                squeak_measure(found.call, "mean_hz", NULL) < 0);
    assert_true(squeak_shape(NULL, &shape) < 0 && squeak_shape(found.call, NULL) < 0);
    assert_true(squeak_contour(NULL, &contour) < 0 && squeak_contour(found.call, NULL) < 0);
    assert_true(squeak_patch(NULL, cells) < 0 && squeak_patch(found.call, NULL) < 0);
    squeak_destroy(listener);
    free(frames);
}

#define TEXTS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SEGMENTS(...) ((const struct squeak_segment[]){__VA_ARGS__})

TEST(bad_options_are_refused_with_their_cause)
{
    const struct {
        struct squeak_options options;
        const char *cause;
    } cases[] = {
        {{NULL, RATE_HZ}, "no preset"},
        {{"bat", RATE_HZ}, "mouse-pup"},
        {{"mouse", 0}, "8000"},
        {{"mouse", UINT32_MAX}, "1000000"},
        {{"mouse", 48000}, "176000"},
        {{"mouse", RATE_HZ, .n_channels = -1}, "n_channels"},
        {{"mouse", RATE_HZ, .n_channels = 65}, "n_channels"},
        {{"mouse", RATE_HZ, .sync_channel = 2}, "sync_channel"},
        {{"mouse", RATE_HZ, .sync_channel = 1}, "cage 1 has no channel"},
        {{"mouse", RATE_HZ, 2, .cages = (int[]){1, 3}}, "cage 2 has no channel"},
        {{"mouse", RATE_HZ, 2, .cages = (int[]){1, 65}}, "channel 2"},
        {{"mouse", RATE_HZ, .settings = TEXTS("gap_ms")}, "KEY=VALUE"},
        {{"mouse", RATE_HZ, .settings = TEXTS("gap=4")}, "gap=4"},
        {{"mouse", RATE_HZ, .settings = TEXTS("gap_ms=nan")}, "gap_ms"},
        {{"mouse", RATE_HZ, .settings = TEXTS("low_hz=90000", "high_hz=91000")}, "1.2 times"},
        {{"mouse", RATE_HZ, .model = "{}"}, "the model"},
        {{"mouse", RATE_HZ, .n_segments = 1}, "NULL"},
        {{"mouse", RATE_HZ, .segments = SEGMENTS({5, 5}), 1}, "segments[0]"},
        {{"mouse", RATE_HZ, .segments = SEGMENTS({0, UINT64_MAX}), 1}, "10 s"},
        {{"mouse", RATE_HZ, .segments = SEGMENTS({5, 9}, {4, 9}), 2}, "segments[1]"},
    };
    struct squeak_error error;
    struct squeak_listener *listener;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        listener = (struct squeak_listener *)&error;
        assert_int_equal(squeak_create(&cases[i].options, &listener, &error), SQUEAK_BAD_ARGUMENT);
        assert_null(listener);
        if (!strstr(error.message, cases[i].cause))
            fail_msg("case %zu: %s", i, error.message);
    }
    assert_true(squeak_create(NULL, &listener, NULL) < 0 &&
                squeak_create(&mouse, NULL, &error) < 0);
}

TEST(a_refused_push_changes_nothing)
{
    float *frames = make_frames(1, (double[]){0.1});
    struct squeak_listener *listener;
    squeak_create(&mouse, &listener, NULL);
    struct outcome outcome = {0};
    assert_true(squeak_push(NULL, frames, 1) < 0 && squeak_push(listener, NULL, 1) < 0);
    assert_true(squeak_push(listener, frames, SIZE_MAX) < 0 &&
                squeak_skip(listener, UINT64_MAX) < 0);
    assert_true(squeak_skip(NULL, 1) < 0 && squeak_finish(NULL) < 0);
    assert_true(squeak_next(NULL, outcome.findings) < 0 && squeak_next(listener, NULL) < 0);
    const float bad[] = {NAN, INFINITY, -1e9F};
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(squeak_push(listener, (float[]){0, 0, bad[i]}, 3), SQUEAK_BAD_SAMPLE);
    assert_int_equal(squeak_push(listener, NULL, 0), SQUEAK_OK);
    squeak_push(listener, frames, N_FRAMES);
    assert_int_equal(squeak_finish(listener), SQUEAK_OK);
    assert_int_equal(squeak_finish(listener), SQUEAK_FINISHED);
    assert_int_equal(squeak_push(listener, frames, 1), SQUEAK_FINISHED);
    take(listener, &outcome);
    struct outcome plain = listen_to(mouse, frames, N_FRAMES);
    assert_int_equal(plain.counts[SQUEAK_CALL], N_CALLS);
    assert_same(&outcome, &plain);
    squeak_destroy(listener);
    squeak_destroy(NULL);
    free(frames);
}

TEST(channels_are_one_cage_or_several_however_they_are_pushed)
{
    float *frames = make_frames(3, (double[]){0.02, 0.2, 0.01});
    struct squeak_options options = {"mouse", RATE_HZ, 3};
    struct outcome one = listen_to(options, frames, N_FRAMES);
    assert_true(one.n == 2 * (size_t)N_CALLS + 1 && one.counts[SQUEAK_SENSITIVITY] == 1 &&
                one.findings[1].channel == 2);
    options.cages = (int[]){2, 1, 0};
    struct outcome two = listen_to(options, frames, N_FRAMES);
    assert_true(two.counts[SQUEAK_CALL] == N_CALLS && two.counts[SQUEAK_OVERHEARD] == N_CALLS);
    for (const struct squeak_finding *copy = two.findings; copy < two.findings + two.n; copy++) {
        if (copy->kind != SQUEAK_OVERHEARD)
            continue;
        const struct squeak_finding *call = two.findings;
        while (call < copy && (call->kind != SQUEAK_CALL || call->id != copy->from.id))
            call++;
        assert_true(call < copy && call->cage == 1 && copy->cage == 2 && copy->from.channel == 2);
        assert_near((double)copy->onset_frame - (double)call->onset_frame, 0, 300);
        assert_near(copy->from.down_db, 20, 1);
    }
    struct outcome in_pieces = listen_to(options, frames, 337);
    assert_same(&two, &in_pieces);
    free(frames);
}

TEST(cages_are_still_heard_after_a_brief_start_that_proves_a_neighbour)
{
    float *frames = make_frames(2, (double[]){0.2, 0.02});
    struct squeak_listener *listener;
    squeak_create(&(struct squeak_options){"mouse", RATE_HZ, 2, (int[]){1, 2}}, &listener, NULL);
    squeak_push(listener, frames, onset_of(0) + 2 * (size_t)CALL_FRAMES);
    squeak_skip(listener, 1000);
    squeak_push(listener, frames, N_FRAMES);
    squeak_finish(listener);
    struct outcome outcome = {0};
    take(listener, &outcome);
    assert_int_equal(outcome.counts[SQUEAK_CALL], N_CALLS + 1);
    assert_int_equal(outcome.counts[SQUEAK_OVERHEARD], N_CALLS + 1);
    squeak_destroy(listener);
    free(frames);
}

TEST(a_call_is_followed_while_it_sounds_however_it_is_pushed)
{
    float *frames = make_frames(1, (double[]){0.1});
    struct squeak_options options = mouse;
    options.follows_calls = 1;
    struct outcome whole = listen_to(options, frames, N_FRAMES);
    struct outcome in_pieces = listen_to(options, frames, 337);
    assert_same(&whole, &in_pieces);
    assert_int_equal(whole.counts[SQUEAK_CALL], N_CALLS);
    /* The first call lies in the audio that is held back. */
    assert_near((double)whole.counts[SQUEAK_SOUNDING] / (N_CALLS - 1), 39, 2);
    uint64_t open_id = 0;
    for (const struct squeak_finding *f = whole.findings; f < whole.findings + whole.n; f++) {
        open_id = f->kind == SQUEAK_ONSET ? f->id : f->kind == SQUEAK_CALL ? 0 : open_id;
        if (f->kind != SQUEAK_SOUNDING)
            continue;
        assert_int_equal(f->id, open_id);
        double heard_s = (double)(f->offset_frame - f->onset_frame) / RATE_HZ;
        assert_near(f->pitch_hz, 55e3 + 500e3 * (heard_s - 0.0015), 1000);
    }
    assert_int_equal(listen_to(mouse, frames, N_FRAMES).counts[SQUEAK_SOUNDING], 0);
    free(frames);
}

TEST(settings_and_segments_choose_the_calls)
{
    float *frames = make_frames(1, (double[]){0.1});
    struct squeak_options options = mouse;
    options.settings = TEXTS("min_duration_ms=50.5");
    assert_int_equal(listen_to(options, frames, 5000).counts[SQUEAK_CALL], 0);
    options.segments = SEGMENTS({onset_of(1), onset_of(1) + CALL_FRAMES / 2},
                                {N_FRAMES - 100, N_FRAMES + 100}, {2 * N_FRAMES, 3 * N_FRAMES});
    options.n_segments = 3;
    struct outcome given = listen_to(options, frames, 5000);
    assert_int_equal(given.counts[SQUEAK_CALL], 2);
    assert_int_equal(given.findings[1].onset_frame, onset_of(1));
    assert_near(given.mean_hz[1], 60e3, 500);
    free(frames);
}

TEST(skipped_frames_are_inaudible)
{
    struct squeak_listener *listener;
    squeak_create(&mouse, &listener, NULL);
    squeak_push(listener, (float[]){0.1F, 0.2F}, 2);
    squeak_skip(listener, 1000);
    struct outcome outcome = {0};
    take(listener, &outcome);
    assert_true(outcome.n == 2 && outcome.findings[1].kind == SQUEAK_AUDIBLE);
    assert_string_equal(outcome.findings[0].reason, "skipped");
    assert_true(outcome.findings[0].onset_frame == 2 && outcome.findings[1].onset_frame == 1002);
    squeak_destroy(listener);
}

/* Any options that are accepted must work, with pushes and skips in any order. */
TEST(every_onset_is_answered_once_whatever_the_options)
{
    float *frames = make_frames(3, (double[]){0.3, 0.05, 0.02});
    const char *const settings[] = {"low_hz=100",         "high_hz=1000",    "high_hz=3900",
                                    "gap_ms=1",           "gap_ms=500",      "min_duration_ms=1",
                                    "max_duration_ms=50", "threshold_db=-2", "low_hz=1000"};
    const uint32_t rates_hz[] = {8000, 22050, 192000, 250000, 1000000};
    struct random random = {5};
    for (int n_made = 0; n_made < 60;) {
        struct squeak_options options = {
            squeak_preset_name(random_index(&random, 4)), rates_hz[random_index(&random, 5)], 3,
            .cages = (int[]){1, 1 + (int)random_index(&random, 2), (int)random_index(&random, 3)},
            .settings =
                TEXTS(settings[random_index(&random, 9)], settings[random_index(&random, 9)],
                      settings[random_index(&random, 9)])};
        struct squeak_listener *listener;
        if (squeak_create(&options, &listener, NULL) < 0)
            continue;
        n_made++;
        for (size_t done = 0, n; (n = random_index(&random, 40000)) + done < N_FRAMES; done += n)
            assert_int_equal(random_index(&random, 8) ? squeak_push(listener, frames + 3 * done, n)
                                                      : squeak_skip(listener, n),
                             SQUEAK_OK);
        squeak_finish(listener);
        uint64_t open_ids = 0;
        for (struct squeak_finding found; squeak_next(listener, &found) > 0;) {
            open_ids += found.kind == SQUEAK_ONSET ? found.id : 0;
            open_ids -= found.kind == SQUEAK_CALL || found.kind == SQUEAK_RETRACT ? found.id : 0;
        }
        assert_int_equal(open_ids, 0);
        squeak_destroy(listener);
    }
    free(frames);
}

struct job {
    pthread_t thread;
    const float *frames;
    struct outcome outcome;
};

static void *work(void *user)
{
    struct job *job = user;
    for (uint32_t rate_hz = 200000; rate_hz < 300000; rate_hz += 5000) {
        struct squeak_listener *listener;
        squeak_create(
            &(struct squeak_options){"rat", rate_hz, .settings = TEXTS("max_duration_ms=50")},
            &listener, NULL);
        squeak_destroy(listener);
    }
    job->outcome = listen_to(mouse, job->frames, 4096);
    return NULL;
}

TEST(threads_work_side_by_side_and_leave_the_callers_libraries_alone)
{
    float *frames = make_frames(1, (double[]){0.1});
    openblas_set_num_threads(3);
    char *wisdom = fftwf_export_wisdom_to_string();
    struct outcome alone = listen_to(mouse, frames, 4096);
    char *later_wisdom = fftwf_export_wisdom_to_string();
    assert_string_equal(wisdom, later_wisdom);

    static struct job jobs[4];
    for (size_t i = 0; i < 4; i++) {
        jobs[i].frames = frames;
        pthread_create(&jobs[i].thread, NULL, work, &jobs[i]);
    }
    for (int size = 2; size < 300; size++) {
        fftwf_complex data[300];
        fftwf_destroy_plan(fftwf_plan_dft_1d(size, data, data, FFTW_FORWARD, FFTW_ESTIMATE));
        fftwf_cleanup();
    }
    for (size_t i = 0; i < 4; i++) {
        pthread_join(jobs[i].thread, NULL);
        assert_same(&alone, &jobs[i].outcome);
    }
    assert_int_equal(openblas_get_num_threads(), 3);
    free(wisdom);
    free(later_wisdom);
    free(frames);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_work_side_by_side_and_leave_the_callers_libraries_alone),
        cmocka_unit_test(a_call_answers_its_onset_and_can_be_read),
        cmocka_unit_test(bad_options_are_refused_with_their_cause),
        cmocka_unit_test(a_refused_push_changes_nothing),
        cmocka_unit_test(channels_are_one_cage_or_several_however_they_are_pushed),
        cmocka_unit_test(cages_are_still_heard_after_a_brief_start_that_proves_a_neighbour),
        cmocka_unit_test(a_call_is_followed_while_it_sounds_however_it_is_pushed),
        cmocka_unit_test(settings_and_segments_choose_the_calls),
        cmocka_unit_test(skipped_frames_are_inaudible),
        cmocka_unit_test(every_onset_is_answered_once_whatever_the_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
