#include "daemon/server/hub.h"

#include "core/memory.h"
#include "daemon/server/queue.h"

#include <pthread.h>
#include <stdlib.h>

struct hub {
    uv_async_t bell;
    struct listener *listeners;
    struct queue states;
    uint64_t last_seq;

    pthread_mutex_t lock;
    struct queue mailbox;
    bool is_closed;
};

static void deliver(struct hub *hub, struct message *message)
{
    if (message->seq)
        hub->last_seq = message->seq;
    if (topic_is_state(message->topic))
        queue_replace(&hub->states, message_retain(message));
    for (struct listener *listener = hub->listeners; listener; listener = listener->next)
        listener->hear(listener, message);
    message_release(message);
}

static void deliver_mail(uv_async_t *bell)
{
    struct hub *hub = bell->data;
    pthread_mutex_lock(&hub->lock);
    struct queue mail = hub->mailbox;
    hub->mailbox = (struct queue){0};
    pthread_mutex_unlock(&hub->lock);
    for (struct message *message; (message = queue_pop(&mail));)
        deliver(hub, message);
    queue_clear(&mail);
}

static void post(void *user, struct message *message)
{
    struct hub *hub = user;
    pthread_mutex_lock(&hub->lock);
    if (hub->is_closed) {
        message_release(message);
    } else {
        queue_push(&hub->mailbox, message);
        uv_async_send(&hub->bell);
    }
    pthread_mutex_unlock(&hub->lock);
}

struct hub *hub_create(uv_loop_t *loop)
{
    struct hub *hub = NEW(struct hub);
    pthread_mutex_init(&hub->lock, NULL);
    uv_async_init(loop, &hub->bell, deliver_mail);
    hub->bell.data = hub;
    return hub;
}

void hub_close(struct hub *hub)
{
    pthread_mutex_lock(&hub->lock);
    hub->is_closed = true;
    pthread_mutex_unlock(&hub->lock);
    deliver_mail(&hub->bell);
    uv_close((uv_handle_t *)&hub->bell, NULL);
}

void hub_destroy(struct hub *hub)
{
    queue_clear(&hub->states);
    pthread_mutex_destroy(&hub->lock);
    free(hub);
}

struct outlet hub_outlet(struct hub *hub)
{
    return (struct outlet){post, hub};
}

void hub_add(struct hub *hub, struct listener *listener)
{
    listener->next = hub->listeners;
    hub->listeners = listener;
}

void hub_remove(struct hub *hub, struct listener *listener)
{
    struct listener **link = &hub->listeners;
    while (*link != listener)
        link = &(*link)->next;
    *link = listener->next;
}

bool hub_has_subscriber(const struct hub *hub, enum topic topic, const char *cage)
{
    for (const struct listener *listener = hub->listeners; listener; listener = listener->next)
        if (listener->subscription && subscription_covers(listener->subscription, topic, cage))
            return true;
    return false;
}

void hub_catch_up(struct hub *hub, struct listener *listener)
{
    for (size_t i = 0; i < hub->states.n; i++)
        listener->hear(listener, queue_at(&hub->states, i));
}

void hub_say_farewell(struct hub *hub, struct message *message)
{
    deliver_mail(&hub->bell);
    deliver(hub, message_retain(message));
    queue_drop_cage(&hub->states, message->cage);
    message_release(message);
}

uint64_t hub_last_seq(const struct hub *hub)
{
    return hub->last_seq;
}

void hub_set_last_seq(struct hub *hub, uint64_t seq)
{
    hub->last_seq = seq;
}
