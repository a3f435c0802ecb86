#include "daemon/events/bus.h"

#include "core/memory.h"
#include "daemon/events/message_queue.h"

#include <pthread.h>
#include <stdlib.h>

struct bus {
    uv_async_t bell;
    struct listener *listeners;
    struct message_queue states;
    uint64_t last_seq;

    pthread_mutex_t lock;
    struct message_queue mailbox;
    bool is_closed;
};

static void deliver(struct bus *bus, struct message *message)
{
    if (message->seq)
        bus->last_seq = message->seq;
    if (topic_is_state(message->topic))
        message_queue_replace(&bus->states, message_retain(message));
    for (struct listener *listener = bus->listeners; listener; listener = listener->next)
        listener->hear(listener, message);
    message_release(message);
}

static void deliver_mail(uv_async_t *bell)
{
    struct bus *bus = bell->data;
    pthread_mutex_lock(&bus->lock);
    struct message_queue mail = bus->mailbox;
    bus->mailbox = (struct message_queue){0};
    pthread_mutex_unlock(&bus->lock);
    for (struct message *message; (message = message_queue_pop(&mail));)
        deliver(bus, message);
    message_queue_clear(&mail);
}

static void post(void *user, struct message *message)
{
    struct bus *bus = user;
    pthread_mutex_lock(&bus->lock);
    if (bus->is_closed) {
        message_release(message);
    } else {
        message_queue_push(&bus->mailbox, message);
        uv_async_send(&bus->bell);
    }
    pthread_mutex_unlock(&bus->lock);
}

struct bus *bus_create(uv_loop_t *loop)
{
    struct bus *bus = NEW(struct bus);
    pthread_mutex_init(&bus->lock, NULL);
    uv_async_init(loop, &bus->bell, deliver_mail);
    bus->bell.data = bus;
    return bus;
}

void bus_close(struct bus *bus)
{
    pthread_mutex_lock(&bus->lock);
    bus->is_closed = true;
    pthread_mutex_unlock(&bus->lock);
    deliver_mail(&bus->bell);
    uv_close((uv_handle_t *)&bus->bell, NULL);
}

void bus_destroy(struct bus *bus)
{
    message_queue_clear(&bus->states);
    pthread_mutex_destroy(&bus->lock);
    free(bus);
}

struct event_sink bus_event_sink(struct bus *bus)
{
    return (struct event_sink){post, bus};
}

void bus_add(struct bus *bus, struct listener *listener)
{
    listener->next = bus->listeners;
    bus->listeners = listener;
}

void bus_remove(struct bus *bus, struct listener *listener)
{
    struct listener **link = &bus->listeners;
    while (*link != listener)
        link = &(*link)->next;
    *link = listener->next;
}

bool bus_has_subscriber(const struct bus *bus, enum topic topic, const char *cage)
{
    for (const struct listener *listener = bus->listeners; listener; listener = listener->next)
        if (listener->subscription && subscription_covers(listener->subscription, topic, cage))
            return true;
    return false;
}

void bus_catch_up(struct bus *bus, struct listener *listener)
{
    for (size_t i = 0; i < bus->states.n; i++)
        listener->hear(listener, message_queue_at(&bus->states, i));
}

void bus_say_farewell(struct bus *bus, struct message *message)
{
    deliver_mail(&bus->bell);
    deliver(bus, message_retain(message));
    message_queue_drop_cage(&bus->states, message->cage);
    message_release(message);
}

uint64_t bus_last_seq(const struct bus *bus)
{
    return bus->last_seq;
}

void bus_set_last_seq(struct bus *bus, uint64_t seq)
{
    bus->last_seq = seq;
}
