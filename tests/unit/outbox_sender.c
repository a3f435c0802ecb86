#include "daemon/mqtt/outbox_sender.h"

#include "core/random.h"
#include "daemon/store/trials.h"
#include "tests/support/timed_store.h"

static struct timed_store timed;
static struct outbox_sender sender;

/* The other end of the connection. A message's id is its number on the connection. */
static struct {
    bool is_down;
    int n_sent, n_acknowledged;
    uint64_t last_position;
    uint64_t whole_until; /* every position up to this one has been sent */
} broker;

static int publish(__attribute__((unused)) void *user, const char *cage, const char *type,
                   const char *text)
{
    if (broker.is_down)
        return 0;
    assert_string_equal(cage, "a");
    assert_string_equal(type, "mark");
    cJSON *json = cJSON_Parse(text);
    struct outbox_order order;
    assert_true(mqtt_read_order(json, &order, &(struct error){0}));
    cJSON_Delete(json);
    assert_int_equal(order.position, order.after + 1);
    assert_true(order.after <= broker.whole_until);
    broker.last_position = order.position;
    broker.whole_until += order.position > broker.whole_until;
    return ++broker.n_sent;
}

static void reconnect(void)
{
    broker.n_sent = broker.n_acknowledged = 0;
    outbox_sender_restart(&sender);
}

static void open_sender(void)
{
    struct error error;
    assert_true(store_flush(timed.store, &error));
    assert_true(outbox_sender_open(&sender, timed.store, "rig", &error));
    reconnect();
}

/* One mark a minute. */
static void add_marks(int count)
{
    for (; count; count--) {
        timed.steady_s += 60;
        struct transaction *transaction = transaction_create();
        transaction_add_mark(
            transaction,
            &(struct mark){.cage = "a", .text = "m", .time_s = clock_wall_s(&timed.clock)});
        store_save(timed.store, transaction);
    }
    assert_true(store_flush(timed.store, &(struct error){0}));
    sender.may_have_more = true;
}

static void start(int n_marks)
{
    memset(&broker, 0, sizeof broker);
    timed_store_open(&timed);
    open_sender();
    add_marks(n_marks);
}

static void finish(void)
{
    outbox_sender_close(&sender);
    timed_store_close(&timed);
}

static void acknowledge(size_t most)
{
    for (; most && broker.n_acknowledged < broker.n_sent; most--)
        outbox_sender_note_delivery(&sender, ++broker.n_acknowledged);
}

static void send_all(void)
{
    do {
        acknowledge(MAX_UNDER_WAY);
        outbox_sender_send(&sender, publish, NULL);
    } while (broker.n_acknowledged < broker.n_sent);
}

TEST(three_days_without_a_broker_go_out_in_order_afterwards)
{
    start(3 * 1440);
    broker.is_down = true;
    send_all();
    assert_int_equal(outbox_sender_count_unsent(&sender), 3 * 1440);
    broker.is_down = false;
    reconnect();
    outbox_sender_send(&sender, publish, NULL);
    assert_int_equal(broker.n_sent, MAX_UNDER_WAY);
    send_all();
    assert_int_equal(broker.n_sent, 3 * 1440);
    assert_int_equal(outbox_sender_count_unsent(&sender), 0);
    finish();
}

TEST(nothing_is_skipped_through_lost_connections_and_restarts)
{
    start(5000);
    struct random random = {1};
    uint64_t acknowledged_until = 0;
    for (int i = 0; i < 100; i++) {
        outbox_sender_send(&sender, publish, NULL);
        assert_int_equal(broker.last_position, acknowledged_until + MAX_UNDER_WAY);
        acknowledge(random_index(&random, MAX_UNDER_WAY));
        acknowledged_until += (uint64_t)broker.n_acknowledged;
        if (random_index(&random, 4) == 0) {
            outbox_sender_close(&sender);
            open_sender();
        }
        reconnect();
    }
    send_all();
    assert_int_equal(broker.whole_until, 5000);
    finish();
}

TEST(a_hub_sets_the_pace_until_it_has_been_silent_for_seconds)
{
    start(1000);
    outbox_sender_follow(&sender, (struct hub_progress){.n_allowed = 100});
    send_all();
    assert_int_equal(broker.last_position, 100);
    timed.steady_s += 3;
    outbox_sender_follow(&sender, (struct hub_progress){.position = 50, .n_allowed = 100});
    timed.steady_s += 3;
    send_all();
    assert_int_equal(broker.last_position, 150);
    timed.steady_s += 2;
    sender.may_have_more = true;
    send_all();
    assert_int_equal(broker.last_position, 1000);
    finish();
}

TEST(a_hub_that_missed_days_gets_them_again)
{
    start(2 * 1440);
    send_all();
    outbox_sender_follow(
        &sender, (struct hub_progress){.position = 10, .n_allowed = 9000, .wants_resend = true});
    send_all();
    assert_int_equal(broker.n_sent, 2 * 2 * 1440 - 10);
    finish();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(three_days_without_a_broker_go_out_in_order_afterwards),
        cmocka_unit_test(nothing_is_skipped_through_lost_connections_and_restarts),
        cmocka_unit_test(a_hub_sets_the_pace_until_it_has_been_silent_for_seconds),
        cmocka_unit_test(a_hub_that_missed_days_gets_them_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
