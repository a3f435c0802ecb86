#include "daemon/audio/clip_buffer.h"

#include "core/random.h"
#include "tests/support/check.h"

#include <stdlib.h>

enum {
    RATE_HZ = 10000,
    MARGIN_FRAMES = 200,
    MAX_CALL_FRAMES = 3000,
};
static const double start_time_s = 1.8e9;

/* What the buffer has been given, and what has come out of it. */
static struct {
    struct clip_buffer *buffer;
    uint64_t next_frame;
    size_t n_clips;
    struct audio_chunk clip; /* the last, without its samples */
    uint64_t continuous_frames, continuous_end_frame;
} seen;

/* Each sample tells which frame it is. */
static float sample_at(uint64_t frame)
{
    return (float)(frame % 32749) / 32768;
}

static void check_chunk(__attribute__((unused)) void *user, struct audio_chunk *chunk)
{
    size_t n_wrong = 0;
    for (size_t i = 0; i < chunk->n_frames; i++)
        n_wrong += (chunk->call ? (float)chunk->finished[i] / 32768 : chunk->samples[i]) !=
                   sample_at(chunk->first_frame + i);
    assert_int_equal(n_wrong, 0);
    assert_near(chunk->time_s, start_time_s + (double)chunk->first_frame / RATE_HZ, 1e-5);
    if (chunk->call) {
        seen.n_clips++;
        seen.clip = *chunk;
    } else {
        assert_true(chunk->first_frame >= seen.continuous_end_frame);
        seen.continuous_end_frame = chunk->first_frame + chunk->n_frames;
        seen.continuous_frames += chunk->n_frames;
    }
    free(chunk);
}

static void start(struct audio_config config)
{
    config.keep_speech = true;
    config.margin_ms = 1e3 * MARGIN_FRAMES / RATE_HZ;
    struct detector_config detector = {.max_duration_ms = 1e3 * MAX_CALL_FRAMES / RATE_HZ};
    memset(&seen, 0, sizeof seen);
    seen.buffer = clip_buffer_create(
        (struct clip_options){.config = &config, .sink = {.take = check_chunk}, .cage = "a"},
        &detector, RATE_HZ);
}

static void push(size_t n_frames)
{
    static float samples[MAX_CLIP_BUFFER_PUSH_FRAMES];
    for (size_t i = 0; i < n_frames; i++)
        samples[i] = sample_at(seen.next_frame + i);
    clip_buffer_push(seen.buffer, samples, n_frames,
                     start_time_s + (double)seen.next_frame / RATE_HZ);
    seen.next_frame += n_frames;
}

static void skip_to(uint64_t frame)
{
    clip_buffer_finish(seen.buffer, frame);
    seen.next_frame = frame;
}

TEST(each_clip_is_its_call_with_both_margins_on_any_day)
{
    start((struct audio_config){.clips = true});
    struct random random = {1};
    for (uint64_t day = 0, call = 1; day < 30; day++) {
        skip_to(day * 86400 * RATE_HZ);
        push(MARGIN_FRAMES);
        for (int i = 0; i < 100; i++, call++) {
            uint64_t onset = seen.next_frame;
            size_t n_frames = 1 + random_index(&random, MAX_CALL_FRAMES);
            push(n_frames);
            clip_buffer_want_clip(seen.buffer, call, onset, onset + n_frames);
            push(MARGIN_FRAMES - 1);
            assert_int_equal(seen.n_clips, call - 1);
            push(1 + random_index(&random, MAX_CLIP_BUFFER_PUSH_FRAMES));
            assert_int_equal(seen.clip.call, call);
            assert_int_equal(seen.clip.first_frame, onset - MARGIN_FRAMES);
            assert_int_equal(seen.clip.n_frames, n_frames + 2 * (size_t)MARGIN_FRAMES);
        }
    }
    assert_int_equal(seen.continuous_frames, 0);
    clip_buffer_destroy(seen.buffer);
}

TEST(a_clip_never_reaches_across_lost_audio)
{
    start((struct audio_config){.clips = true});
    push(1000);
    clip_buffer_want_clip(seen.buffer, 1, 500, 950);
    skip_to(5000);
    assert_int_equal(seen.clip.first_frame + seen.clip.n_frames, 1000);
    push(500);
    clip_buffer_want_clip(seen.buffer, 2, 5050, 5400);
    push(500);
    assert_int_equal(seen.clip.call, 2);
    assert_int_equal(seen.clip.first_frame, 5000);
    clip_buffer_destroy(seen.buffer);
}

TEST(continuous_audio_has_every_frame_once)
{
    start((struct audio_config){.continuous = true});
    struct random random = {2};
    uint64_t n_pushed = 0;
    for (int i = 0; i < 5000; i++) {
        size_t n_frames = random_index(&random, MAX_CLIP_BUFFER_PUSH_FRAMES + 1);
        push(n_frames);
        n_pushed += n_frames;
        if (random_index(&random, 100) == 0)
            skip_to(seen.next_frame + UINT64_C(86400) * RATE_HZ);
    }
    clip_buffer_want_clip(seen.buffer, 1, seen.next_frame - 1, seen.next_frame);
    skip_to(seen.next_frame);
    assert_int_equal(seen.continuous_frames, n_pushed);
    assert_int_equal(seen.n_clips, 0);
    clip_buffer_destroy(seen.buffer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_clip_is_its_call_with_both_margins_on_any_day),
        cmocka_unit_test(a_clip_never_reaches_across_lost_audio),
        cmocka_unit_test(continuous_audio_has_every_frame_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
