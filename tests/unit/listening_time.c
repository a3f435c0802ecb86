#include "daemon/capture/listening_time.h"

#include "core/random.h"
#include "daemon/store/recordings.h"
#include "tests/support/timed_store.h"

static const char listened_sql[] = "SELECT total(to_s - from_s) FROM listening";
static const char gaps_sql[] = "SELECT total(to_time - from_time) FROM gaps";

static struct timed_store timed;

static struct listening_time start(double absent_since_s)
{
    timed_store_open(&timed);
    struct transaction *transaction = transaction_create();
    transaction_add_recording(
        transaction, &(struct recording){
                         .id = 1, .cage = "a", .source = "mic", .settings = "{}", .squeakd = "0"});
    store_save(timed.store, transaction);
    return listening_time_start(timed.store, cage_id_of("a", ""), absent_since_s, "stopped");
}

static struct moment now(void)
{
    return (struct moment){.at_s = timed.steady_s, .time_s = clock_wall_s(&timed.clock)};
}

static void let_pass(struct listening_time *listening, double seconds)
{
    for (double end_s = timed.steady_s + seconds; timed.steady_s < end_s;) {
        timed.steady_s = fmin(end_s, timed.steady_s + 2);
        listening_time_advance(listening, now());
    }
}

TEST(every_second_of_a_week_is_either_listened_or_a_gap)
{
    struct listening_time listening = start(NAN);
    struct random random = {1};
    double listened_s = 0;
    uint64_t n_faults = 0;
    for (; timed.steady_s < 7 * day_s; n_faults++) {
        double good_s = random_between(&random, 0, 7200);
        listening_time_listen(&listening, 1, now());
        let_pass(&listening, good_s);
        listened_s += good_s;
        listening_time_stop(&listening, now(), "dead");
        let_pass(&listening, random_between(&random, 0, 600));
    }
    listening_time_end(&listening, now());

    assert_near(listening_time_listened_s(&listening), listened_s, 1e-3);
    assert_near(timed_store_number(&timed, listened_sql), listened_s, 1e-3);
    assert_near(timed_store_number(&timed, gaps_sql), timed.steady_s - listened_s, 1e-3);
    assert_int_equal(timed.published.n, n_faults);
    timed_store_close(&timed);
}

TEST(a_crash_would_lose_only_seconds_of_listening)
{
    struct listening_time listening = start(NAN);
    listening_time_listen(&listening, 1, now());
    for (int i = 0; i < 20; i++) {
        let_pass(&listening, 1801);
        assert_between(timed.steady_s - timed_store_number(&timed, listened_sql), 0, 5);
    }
    assert_near(timed_store_number(&timed, "SELECT count(*) FROM listening"), 1, 0);
    timed_store_close(&timed);
}

TEST(setting_the_clock_adds_no_time_and_a_step_forward_is_a_gap)
{
    struct listening_time listening = start(NAN);
    listening_time_listen(&listening, 1, now());
    const double steps_s[] = {3600, -day_s, 0};
    for (size_t i = 0; i < COUNT_OF(steps_s); i++) {
        let_pass(&listening, 1000);
        timed.wall_offset_s += steps_s[i];
    }
    listening_time_stop(&listening, now(), NULL);
    assert_near(timed_store_number(&timed, "SELECT count(*) FROM listening"), 3, 0);
    assert_near(timed_store_number(&timed, listened_sql), 3000, 1e-3);
    assert_near(timed_store_number(&timed, "SELECT total(to_time - from_time) FROM listening"),
                3000, 1e-3);
    assert_int_equal(timed.published.n, 1);
    assert_near(timed_store_number(&timed, gaps_sql), 3600, 1e-3);
    assert_near(timed_store_number(&timed, "SELECT max(to_time + shift_s) FROM listening"),
                test_start_time_s + 3000, 1e-3);
    timed_store_close(&timed);
}

TEST(a_fault_that_is_noticed_late_takes_back_its_time)
{
    struct listening_time listening = start(NAN);
    listening_time_listen(&listening, 1, now());
    let_pass(&listening, 100);
    struct moment fault = now();
    let_pass(&listening, 20);
    listening_time_stop(&listening, fault, "stuck");
    listening_time_stop(&listening, now(), "unplugged");
    listening_time_end(&listening, now());
    assert_near(timed_store_number(&timed, listened_sql), 100, 1e-3);
    assert_near(timed_store_number(&timed, gaps_sql), 20, 1e-3);
    assert_contains(message_queue_at(&timed.published, 0)->text, "stuck");
    timed_store_close(&timed);
}

TEST(the_time_for_which_the_daemon_was_down_is_a_gap_of_its_own)
{
    struct listening_time listening = start(test_start_time_s - 3 * day_s);
    listening_time_stop(&listening, now(), "absent");
    let_pass(&listening, 60);
    listening_time_listen(&listening, 1, now());
    assert_near(timed_store_number(&timed, gaps_sql), 3 * day_s + 60, 1e-3);
    assert_int_equal(timed.published.n, 2);
    assert_contains(message_queue_at(&timed.published, 0)->text, "stopped");
    assert_contains(message_queue_at(&timed.published, 1)->text, "absent");
    timed_store_close(&timed);
}

TEST(a_gap_has_no_negative_length_after_the_clock_was_set_back)
{
    struct listening_time listening = start(test_start_time_s + day_s);
    listening_time_listen(&listening, 1, now());
    assert_near(timed_store_number(&timed, gaps_sql), 0, 0);
    assert_int_equal(timed.published.n, 1);
    timed_store_close(&timed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_second_of_a_week_is_either_listened_or_a_gap),
        cmocka_unit_test(a_crash_would_lose_only_seconds_of_listening),
        cmocka_unit_test(setting_the_clock_adds_no_time_and_a_step_forward_is_a_gap),
        cmocka_unit_test(a_fault_that_is_noticed_late_takes_back_its_time),
        cmocka_unit_test(the_time_for_which_the_daemon_was_down_is_a_gap_of_its_own),
        cmocka_unit_test(a_gap_has_no_negative_length_after_the_clock_was_set_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
