#include "core/memory.h"
#include "core/random.h"
#include "daemon/source/paced.h"
#include "tests/support/check.h"

enum {
    MAX_BLOCKS = 40000,
};

/* A source that captures at `speed`, and delivers each block after a delay. */
struct story {
    double block_s, speed, length_s, jitter_s;
    double delay_s, loss_s, every_s; /* one of them this often */
};

struct outcome {
    double lost_s, longest_wait_s;
    size_t n_losses, n_misplaced;
    double truly_lost_s;
    size_t n_true_losses;
    struct pace pace;
    bool was_ever_wrong;
};

static struct outcome play(struct pace_rules rules, struct story story, uint64_t seed)
{
    static struct arrival arrivals[MAX_BLOCKS];
    static bool follows_loss[MAX_BLOCKS];
    struct random random = {seed};
    struct outcome outcome = {.pace = pace_start(rules)};
    double time_s = 0;
    double next_trouble_s = 5;
    size_t first = 0;
    for (size_t n = 0; (double)n * story.block_s < story.length_s; n++) {
        double audio_s = (double)(n + 1) * story.block_s;
        bool has_trouble =
            story.every_s > 0 && audio_s > next_trouble_s && audio_s < story.length_s - 3;
        next_trouble_s += has_trouble ? story.every_s : 0;
        follows_loss[n] = has_trouble && story.loss_s > 0;
        outcome.truly_lost_s += follows_loss[n] ? story.loss_s : 0;
        outcome.n_true_losses += follows_loss[n];
        double delay_s =
            random_between(&random, 0, story.jitter_s) + (has_trouble ? story.delay_s : 0);
        time_s = fmax(time_s + 1e-5, audio_s / story.speed + outcome.truly_lost_s + delay_s);
        arrivals[n] =
            (struct arrival){.audio_s = audio_s, .duration_s = story.block_s, .time_s = time_s};
        pace_observe(&outcome.pace, arrivals[n]);
        outcome.was_ever_wrong |= outcome.pace.verdict == PACE_WRONG;
        first = outcome.pace.verdict == PACE_WRONG ? n + 1 : first;
        for (double lost_s; first <= n && pace_judge(&outcome.pace, arrivals + first, n + 1 - first,
                                                     false, &lost_s);
             first++) {
            outcome.lost_s += lost_s;
            outcome.n_losses += lost_s > 0;
            outcome.n_misplaced += (lost_s > 0) != follows_loss[first];
            outcome.longest_wait_s = fmax(outcome.longest_wait_s, time_s - arrivals[first].time_s);
        }
    }
    return outcome;
}

TEST(delays_and_drift_are_no_loss_and_hold_nothing_up)
{
    for (uint64_t seed = 1; seed <= 20; seed++) {
        struct random random = {seed};
        struct story story = {.block_s = seed % 2 ? 0.004 : 0.05,
                              .speed = random_between(&random, 0.999, 1.001),
                              .length_s = 60,
                              .jitter_s = 0.004,
                              .delay_s = random_between(&random, 0.01, 1.5),
                              .every_s = random_between(&random, 2, 5)};
        struct outcome outcome = play(seed % 3 ? device_pace : pipe_pace, story, seed);
        assert_int_equal(outcome.n_losses, 0);
        assert_false(outcome.was_ever_wrong);
        assert_between(outcome.longest_wait_s, 0, story.block_s + 0.01);
    }
}

TEST(each_loss_is_found_in_its_place_with_its_length)
{
    for (uint64_t seed = 1; seed <= 20; seed++) {
        struct random random = {seed};
        bool is_device = seed % 3;
        struct story story = {.block_s = 0.004,
                              .speed = random_between(&random, 0.9999, 1.0001),
                              .length_s = 60,
                              .jitter_s = 0.002,
                              .loss_s = random_between(&random, is_device ? 0.02 : 0.25, 0.6),
                              .every_s = random_between(&random, is_device ? 0.6 : 2, 4)};
        struct outcome outcome = play(is_device ? device_pace : pipe_pace, story, seed);
        assert_int_equal(outcome.n_losses, outcome.n_true_losses);
        assert_int_equal(outcome.n_misplaced, 0);
        assert_near(outcome.lost_s, outcome.truly_lost_s, 0.001 * (double)outcome.n_losses);
        assert_false(outcome.was_ever_wrong);
    }
}

TEST(small_losses_add_up_to_gaps)
{
    struct story story = {.block_s = 0.004,
                          .speed = 1,
                          .length_s = 60,
                          .jitter_s = 0.001,
                          .loss_s = 0.004,
                          .every_s = 0.5};
    struct outcome outcome = play(device_pace, story, 1);
    assert_between(outcome.lost_s, 0.7 * outcome.truly_lost_s, outcome.truly_lost_s);
}

TEST(a_wrong_rate_is_measured_and_makes_no_gaps_first)
{
    const double speeds[] = {0.25, 192.0 / 250, 250.0 / 256, 256.0 / 250, 48 / 44.1, 1.536, 2, 4};
    for (size_t i = 0; i < 2 * COUNT_OF(speeds); i++) {
        struct story story = {.block_s = i % 2 ? 0.004 : 0.125,
                              .speed = speeds[i / 2],
                              .length_s = 30,
                              .jitter_s = 0.001};
        struct outcome outcome = play(i % 2 ? device_pace : pipe_pace, story, i + 1);
        assert_int_equal(outcome.pace.verdict, PACE_WRONG);
        assert_near(outcome.pace.speed, story.speed, 0.002 * story.speed);
        assert_int_equal(outcome.n_losses, 0);
        assert_near(outcome.pace.right_until_s, 0, 0);
    }
}

TEST(a_pipe_that_is_fed_from_a_file_is_left_alone)
{
    struct story story = {
        .block_s = 0.03, .speed = 50, .length_s = 600, .loss_s = 0.7, .every_s = 20};
    struct outcome outcome = play(pipe_pace, story, 1);
    assert_int_equal(outcome.n_losses, 0);
    assert_false(outcome.was_ever_wrong);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(delays_and_drift_are_no_loss_and_hold_nothing_up),
        cmocka_unit_test(each_loss_is_found_in_its_place_with_its_length),
        cmocka_unit_test(small_losses_add_up_to_gaps),
        cmocka_unit_test(a_wrong_rate_is_measured_and_makes_no_gaps_first),
        cmocka_unit_test(a_pipe_that_is_fed_from_a_file_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
