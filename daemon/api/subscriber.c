#include "daemon/api/subscriber.h"

#include "core/memory.h"

#include <assert.h>
#include <stdlib.h>

void subscriber_free(struct subscriber *subscriber)
{
    subscriber_unsubscribe(subscriber);
    message_queue_clear(&subscriber->events);
    subscriber->n_unsent_replies = 0;
}

void subscriber_subscribe(struct subscriber *subscriber, const struct subscription *subscription)
{
    message_queue_clear(&subscriber->states);
    subscriber->is_subscribed = true;
    subscriber->subscription = *subscription;
    subscriber->n_subscriptions++;
    subscriber->is_replaying = subscription->replays;
    subscriber->sent_seq = subscription->after_seq;
}

void subscriber_unsubscribe(struct subscriber *subscriber)
{
    message_queue_clear(&subscriber->states);
    subscriber->is_subscribed = subscriber->is_replaying = false;
}

void subscriber_add_reply(struct subscriber *subscriber, struct message *reply)
{
    assert(reply->topic == TOPIC_NONE);
    message_queue_push(&subscriber->events, reply);
    subscriber->n_unsent_replies++;
}

enum offer_outcome subscriber_offer(struct subscriber *subscriber, struct message *message)
{
    if (!subscriber->is_subscribed ||
        !subscription_covers(&subscriber->subscription, message->topic, message->cage.name))
        return OFFER_UNWANTED;
    if (topic_is_state(message->topic))
        message_queue_replace(&subscriber->states, message_retain(message));
    else if (!subscriber->is_replaying && (!message->seq || message->seq > subscriber->sent_seq))
        message_queue_push(&subscriber->events, message_retain(message));
    if (subscriber->events.bytes <= MAX_QUEUED_BYTES)
        return OFFER_TAKEN;
    subscriber_free(subscriber);
    return OFFER_TOO_SLOW;
}

struct message *subscriber_next(struct subscriber *subscriber)
{
    /* In turn, so that neither kind starves the other; but never a state before its "ok". */
    bool takes_state = subscriber->states.n && !subscriber->n_unsent_replies &&
                       (subscriber->sends_state_next || !subscriber->events.n);
    subscriber->sends_state_next = !takes_state;
    struct message *message =
        message_queue_pop(takes_state ? &subscriber->states : &subscriber->events);
    if (message && message->topic == TOPIC_NONE)
        subscriber->n_unsent_replies--;
    return message;
}

struct replay_page *subscriber_next_page(struct subscriber *subscriber, uint64_t last_seq)
{
    /* Whatever the bus has handed out is in the store, so from there on the bus has the rest. */
    if (subscriber->sent_seq >= last_seq)
        subscriber->is_replaying = false;
    if (!subscriber->is_replaying || subscriber->events.n > REPLAY_PAGE_EVENTS)
        return NULL;
    struct replay_page *page = NEW(struct replay_page);
    page->subscription_number = subscriber->n_subscriptions;
    page->subscription = subscriber->subscription;
    page->seq = subscriber->sent_seq;
    return page;
}

bool subscriber_take_page(struct subscriber *subscriber, struct replay_page *page)
{
    bool is_wanted =
        subscriber->is_replaying && page->subscription_number == subscriber->n_subscriptions;
    for (size_t i = 0; i < page->n_events; i++)
        if (is_wanted)
            message_queue_push(&subscriber->events, page->events[i]);
        else
            message_release(page->events[i]);
    if (is_wanted)
        subscriber->sent_seq = page->seq;
    free(page);
    return is_wanted;
}
