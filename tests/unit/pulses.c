#include "core/sync/pulses.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"
#include "tests/support/check.h"

#include <stdlib.h>

enum {
    RATE_HZ = 32000,
    MAX_PULSES = 12,
};

struct line {
    double first_s; /* the first pulse's onset, which is negative if it has begun already */
    double width_s, min_rest_s, max_rest_s;
    size_t n_pulses;
};

/* A level of NaN stands for the lowest bit, which then idles at `idle`. */
struct wiring {
    float idle, pulse;
    double droop_per_s;
};

struct pulses {
    uint64_t onsets[MAX_PULSES], offsets[MAX_PULSES];
    size_t n;
};

static void note_pulse(void *user, uint64_t onset_frame, uint64_t offset_frame)
{
    struct pulses *pulses = user;
    assert_true(pulses->n < MAX_PULSES);
    pulses->onsets[pulses->n] = onset_frame;
    pulses->offsets[pulses->n++] = offset_frame;
}

/* Notes the pulses that are whole. The caller frees the samples. */
static float *draw(struct line line, struct wiring wiring, double after_s, struct pulses *whole,
                   size_t *n_frames)
{
    struct random random = {1};
    size_t capacity =
        (size_t)(RATE_HZ * (fmax(line.first_s, 0) + after_s +
                            (double)line.n_pulses * (line.width_s + line.max_rest_s)));
    float *samples = NEW_ARRAY(float, capacity);
    double onset_s = line.first_s;
    for (size_t i = 0; i < line.n_pulses; i++) {
        size_t first = (size_t)(fmax(onset_s, 0) * RATE_HZ);
        size_t end = (size_t)((onset_s + line.width_s) * RATE_HZ);
        for (size_t frame = first; frame < end; frame++)
            samples[frame] = 1;
        if (first)
            note_pulse(whole, first, end);
        *n_frames = end + (size_t)(after_s * RATE_HZ);
        onset_s += line.width_s + random_between(&random, line.min_rest_s, line.max_rest_s);
    }
    double mean = 0;
    for (size_t i = 0; i < *n_frames; i++) {
        bool is_on = samples[i] > 0;
        double level = is_on ? wiring.pulse : wiring.idle;
        if (isnan(wiring.pulse))
            level = (double)(2 * random_index(&random, 100) + (is_on != (wiring.idle > 0))) / 32768;
        mean += (level - mean) * wiring.droop_per_s / RATE_HZ;
        samples[i] = (float)(level - mean);
    }
    return samples;
}

static void check_line(struct line line, struct wiring wiring, size_t block_frames, bool finishes)
{
    struct pulses wanted = {0}, found = {0};
    size_t n_frames = 0;
    float *samples = draw(line, wiring, finishes ? line.min_rest_s : 11, &wanted, &n_frames);
    struct pulse_finder *finder = pulse_finder_create(RATE_HZ, note_pulse, &found);
    for (size_t first = 0; first < n_frames; first += block_frames)
        (isnan(wiring.pulse) ? pulse_finder_push_lowest_bits : pulse_finder_push)(
            finder, samples + first, size_min(block_frames, n_frames - first), first);
    if (finishes)
        pulse_finder_finish(finder);
    pulse_finder_destroy(finder);
    free(samples);
    assert_memory_equal(&found, &wanted, sizeof found);
}

TEST(pulses_begin_where_the_line_leaves_its_rest)
{
    static const struct wiring wirings[] = {{0, NAN},      {1, NAN},      {0, 0.5F},
                                            {0, -0.5F},    {0.5F, 0},     {0.3F, -0.3F},
                                            {0, 0.5F, 20}, {0, -0.5F, 20}};
    static const struct line lines[] = {
        {0.3, 0.1, 0.15, 0.45, 10}, {-0.09, 0.1, 0.15, 0.45, 10}, {-0.01, 0.1, 0.15, 0.45, 10},
        {0.001, 0.01, 1, 1, 5},     {-0.2, 0.4, 0.6, 0.6, 8},     {-0.3, 0.6, 0.1, 0.9, 10},
        {0.5, 0.01, 0.5, 0.5, 1},   {-0.005, 0.01, 12, 15, 3},    {2, 0.008, 0.002, 0.002, 12}};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        for (size_t j = 0; j < COUNT_OF(wirings); j++) {
            check_line(lines[i], wirings[j], 97, true);
            check_line(lines[i], wirings[j], 1 << 20, true);
        }
}

TEST(a_lone_pulse_is_not_held_back_for_ever)
{
    check_line((struct line){0.05, 0.1, 1, 1, 1}, (struct wiring){1, NAN}, 512, false);
    check_line((struct line){0.05, 0.1, 1, 1, 1}, (struct wiring){0.5F, 0}, 512, false);
}

TEST(a_square_wave_has_its_pulses_away_from_zero)
{
    struct line square = {0.1, 0.25, 0.25, 0.25, 8};
    check_line(square, (struct wiring){0, NAN}, 512, true);
    check_line(square, (struct wiring){0, -0.5F}, 512, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pulses_begin_where_the_line_leaves_its_rest),
        cmocka_unit_test(a_lone_pulse_is_not_held_back_for_ever),
        cmocka_unit_test(a_square_wave_has_its_pulses_away_from_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
