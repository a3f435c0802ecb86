#include "daemon/events/bus.h"

#include "core/memory.h"
#include "daemon/events/message_queue.h"
#include "daemon/events/wakeup.h"
#include "daemon/system/handoff.h"

#include <stdlib.h>

struct bus {
    struct wakeup wakeup;
    struct listener *listeners;
    struct message_queue states;
    cJSON *dictionaries; /* their events, by id */
    uint64_t last_seq;

    /* Shared with the threads that publish, none of which may have to wait for another. */
    struct handoff incoming;
    atomic_bool is_closed;
};

static void remember_dictionary(struct bus *bus, const struct message *message)
{
    cJSON *event = cJSON_Parse(message->text);
    const char *id = json_text(event, "dictionary");
    cJSON_DeleteItemFromObjectCaseSensitive(bus->dictionaries, id);
    if (!cJSON_AddItemToObject(bus->dictionaries, id, event))
        cJSON_Delete(event);
}

static void deliver(struct bus *bus, struct message *message)
{
    if (message->seq)
        bus->last_seq = message->seq;
    if (message->topic == TOPIC_DICTIONARY)
        remember_dictionary(bus, message);
    if (topic_is_state(message->topic))
        message_queue_replace(&bus->states, message_retain(message));
    for (struct listener *listener = bus->listeners; listener; listener = listener->next)
        listener->hear(listener, message);
    message_release(message);
}

static void deliver_incoming(void *user)
{
    struct bus *bus = user;
    for (struct message *message; (message = handoff_pop(&bus->incoming));)
        deliver(bus, message);
}

static void publish(void *user, struct message *message)
{
    struct bus *bus = user;
    if (bus->is_closed) {
        message_release(message);
    } else {
        handoff_push(&bus->incoming, message);
        wakeup_send(&bus->wakeup);
    }
}

struct bus *bus_create(uv_loop_t *loop)
{
    struct bus *bus = NEW(struct bus);
    bus->dictionaries = cJSON_CreateObject();
    wakeup_start(&bus->wakeup, loop, deliver_incoming, bus);
    return bus;
}

void bus_close(struct bus *bus)
{
    bus->is_closed = true;
    deliver_incoming(bus);
    uv_close((uv_handle_t *)&bus->wakeup.poll, NULL);
}

void bus_destroy(struct bus *bus)
{
    for (struct message *late; (late = handoff_pop(&bus->incoming));)
        message_release(late);
    message_queue_clear(&bus->states);
    cJSON_Delete(bus->dictionaries);
    wakeup_free(&bus->wakeup);
    free(bus);
}

struct event_sink bus_sink(struct bus *bus)
{
    return (struct event_sink){publish, bus};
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

struct message *const *bus_states(const struct bus *bus, size_t *count)
{
    *count = bus->states.n;
    return *count ? bus->states.items + bus->states.first : NULL;
}

const cJSON *bus_dictionary(const struct bus *bus, const char *id)
{
    return json_field(bus->dictionaries, id);
}

void bus_remove_cage(struct bus *bus, struct message *message)
{
    deliver_incoming(bus);
    deliver(bus, message_retain(message));
    message_queue_drop_cage(&bus->states, message->cage.name);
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
