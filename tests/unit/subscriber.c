#include "daemon/api/subscriber.h"

#include "core/memory.h"
#include "core/random.h"
#include "tests/support/check.h"

static struct message *message(enum topic topic, const char *cage, uint64_t seq, const char *text)
{
    struct cage_id id = cage_id_of(cage, "");
    return message_of_text(topic, &id, seq, text);
}

static enum offer_outcome offer(struct subscriber *subscriber, struct message *message)
{
    enum offer_outcome outcome = subscriber_offer(subscriber, message);
    message_release(message);
    return outcome;
}

static void assert_next(struct subscriber *subscriber, const char *text)
{
    struct message *next = subscriber_next(subscriber);
    assert_string_equal(next ? next->text : "nothing", text);
    message_release(next);
}

static struct subscriber subscribed(struct subscription subscription)
{
    struct subscriber subscriber = {0};
    subscription.topics[TOPIC_CALL] = subscription.topics[TOPIC_MAP] = true;
    subscriber_subscribe(&subscriber, &subscription);
    return subscriber;
}

TEST(only_the_chosen_topics_and_cages_are_sent)
{
    struct subscriber subscriber = subscribed((struct subscription){.cages = {"a"}, .n_cages = 1});
    assert_int_equal(offer(&subscriber, message(TOPIC_CALL, "b", 1, "b")), OFFER_UNWANTED);
    assert_int_equal(offer(&subscriber, message(TOPIC_GAP, "a", 2, "gap")), OFFER_UNWANTED);
    assert_int_equal(offer(&subscriber, message(TOPIC_CALL, "a", 3, "a")), OFFER_TAKEN);
    subscriber_unsubscribe(&subscriber);
    assert_int_equal(offer(&subscriber, message(TOPIC_CALL, "a", 4, "late")), OFFER_UNWANTED);
    assert_next(&subscriber, "a");
    assert_next(&subscriber, "nothing");
    subscriber_free(&subscriber);
}

TEST(a_day_of_unread_maps_leaves_the_newest_of_each_cage_behind_the_reply)
{
    struct subscriber subscriber = subscribed((struct subscription){0});
    subscriber_add_reply(&subscriber, message(TOPIC_NONE, "", 0, "ok"));
    for (int i = 0; i < 864000; i++)
        offer(&subscriber, message(TOPIC_MAP, i % 2 ? "b" : "a", 0, "old"));
    offer(&subscriber, message(TOPIC_MAP, "a", 0, "new"));
    offer(&subscriber, message(TOPIC_CALL, "a", 1, "call"));
    const char *const order[] = {"ok", "new", "call", "old", "nothing"};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        assert_next(&subscriber, order[i]);
    subscriber_free(&subscriber);
}

TEST(a_client_that_does_not_read_is_given_up_at_the_limit)
{
    static char text[1024 + 1];
    memset(text, 'x', sizeof text - 1);
    struct subscriber subscriber = subscribed((struct subscription){0});
    for (uint64_t seq = 1; seq <= MAX_QUEUED_BYTES / 1024; seq++)
        assert_int_equal(offer(&subscriber, message(TOPIC_CALL, "a", seq, text)), OFFER_TAKEN);
    assert_int_equal(offer(&subscriber, message(TOPIC_CALL, "a", 0, text)), OFFER_TOO_SLOW);
    assert_next(&subscriber, "nothing");
}

static void fill_page(struct replay_page *page, uint64_t stored_seq)
{
    while (page->seq < stored_seq && page->n_events < REPLAY_PAGE_EVENTS)
        page->events[page->n_events++] = message(TOPIC_CALL, "a", ++page->seq, "");
}

/* The store, the bus, the reader of pages and the client each move at random. The store is ahead of
 * the bus, so a page can hold events that the bus has yet to hand out. */
TEST(a_replay_joins_the_live_events_with_none_lost_or_twice)
{
    for (uint64_t seed = 1; seed <= 50; seed++) {
        struct random random = {seed};
        uint64_t stored_seq = 1000 + random_index(&random, 3000);
        uint64_t bus_seq = stored_seq;
        uint64_t read_seq = random_index(&random, 1000);
        struct subscriber subscriber =
            subscribed((struct subscription){.replays = true, .after_seq = read_seq});
        struct replay_page *page = NULL;
        while (read_seq < 8000) {
            assert_true(stored_seq < 100000);
            stored_seq += random_index(&random, 3);
            for (size_t n = random_index(&random, 4); n && bus_seq < stored_seq; n--)
                offer(&subscriber, message(TOPIC_CALL, "a", ++bus_seq, ""));
            if (!page) {
                if ((page = subscriber_next_page(&subscriber, bus_seq)))
                    fill_page(page, stored_seq);
            } else if (random_index(&random, 2)) {
                assert_true(subscriber_take_page(&subscriber, page));
                page = NULL;
            }
            assert_true(subscriber.events.n <= 3 * (size_t)REPLAY_PAGE_EVENTS);
            struct message *next;
            for (size_t n = random_index(&random, 40); n && (next = subscriber_next(&subscriber));
                 n--) {
                assert_int_equal(next->seq, ++read_seq);
                message_release(next);
            }
        }
        assert_false(subscriber.is_replaying);
        subscriber_free(&subscriber);
    }
}

TEST(a_page_that_was_read_for_an_earlier_subscription_is_dropped)
{
    struct subscriber subscriber = subscribed((struct subscription){.replays = true});
    struct replay_page *page = subscriber_next_page(&subscriber, 10);
    fill_page(page, 10);
    subscriber_subscribe(&subscriber, &(struct subscription){.replays = true, .after_seq = 7});
    assert_false(subscriber_take_page(&subscriber, page));
    assert_next(&subscriber, "nothing");
    assert_int_equal(subscriber.sent_seq, 7);
    subscriber_free(&subscriber);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_chosen_topics_and_cages_are_sent),
        cmocka_unit_test(a_day_of_unread_maps_leaves_the_newest_of_each_cage_behind_the_reply),
        cmocka_unit_test(a_client_that_does_not_read_is_given_up_at_the_limit),
        cmocka_unit_test(a_replay_joins_the_live_events_with_none_lost_or_twice),
        cmocka_unit_test(a_page_that_was_read_for_an_earlier_subscription_is_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
