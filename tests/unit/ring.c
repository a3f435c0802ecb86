#include "daemon/source/ring.h"
#include "tests/support/check.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    N_FRAMES = 2000000,
};

static atomic_bool is_written;

static void *write_counted_frames(void *ring)
{
    float frames[300][2];
    for (uint64_t first = 0, count = 1; first < N_FRAMES;
         first += count, count = 1 + first * 7 % 300) {
        for (uint64_t i = 0; i < count; i++) {
            frames[i][0] = (float)(first + i) / 1024;
            frames[i][1] = -frames[i][0];
        }
        ring_write(ring, frames[0], count, first, 0);
        sched_yield();
    }
    is_written = true;
    return NULL;
}

TEST(frames_cross_threads_in_order_with_their_numbers)
{
    static float samples[MAX_BLOCK_FRAMES][2];
    struct ring *ring = ring_create(5000, 2, FORMAT_F32LE);
    pthread_t writer;
    pthread_create(&writer, NULL, write_counted_frames, ring);
    struct block block = {samples[0]};
    uint64_t next = 0;
    while (!is_written || block.n_frames) {
        ring_read(ring, &block, 0.01);
        assert_true(!block.n_frames || block.first_frame >= next);
        for (size_t i = 0; i < block.n_frames; i++) {
            next = block.first_frame + i + 1;
            assert_true(samples[i][0] == (float)(next - 1) / 1024 &&
                        samples[i][1] == -samples[i][0]);
        }
    }
    assert_true(next > 5000);
    pthread_join(writer, NULL);
    ring_destroy(ring);
}

TEST(what_does_not_fit_shows_as_a_jump)
{
    static float samples[MAX_BLOCK_FRAMES];
    struct ring *ring = ring_create(100, 1, FORMAT_F32LE);
    struct block block = {samples};
    ring_write(ring, samples, 60, 0, 0);
    ring_write(ring, samples, 60, 60, 0);
    ring_write(ring, samples, 30, 120, 0);
    assert_int_equal(ring_read(ring, &block, 0), 30);
    assert_int_equal(block.n_frames, 60);
    ring_read(ring, &block, 0);
    assert_int_equal(block.first_frame, 120);
    ring_destroy(ring);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_cross_threads_in_order_with_their_numbers),
        cmocka_unit_test(what_does_not_fit_shows_as_a_jump),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
