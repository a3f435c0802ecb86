#include "daemon/mqtt/uplink.h"

#include "daemon/events/message_queue.h"
#include "daemon/mqtt/dictionary_subscriber.h"
#include "daemon/mqtt/outbox_sender.h"

#include <stdlib.h>
#include <string.h>

enum {
    WAIT_MS = 10, /* which is also the longest that an onset waits */
    MAX_WAITING_EVENTS = 1000,
    FIRST_ALLOWANCE = 8, /* until the hub has spoken */
};
static const double heartbeat_s = 1;
static const double max_parting_s = 2;
/* Waits for the disk and for a name server are allowed on top of this. */
static const double max_round_s = 10;

struct uplink {
    struct listener listener; /* first, so that it leads to the uplink */
    struct engine *engine;
    struct bus *bus;
    struct uplink_hub hub;
    struct worker *worker;
    char *will;
    atomic_bool has_stored_event;

    /* The thread's own. */
    struct broker *broker;
    struct outbox_sender outbox;
    struct dictionary_subscriber dictionaries;
    struct message_queue healths; /* of every cage, for a broker that has forgotten them */
    double next_heartbeat_s;
    int heartbeat_id; /* 0 once it is delivered */

    pthread_mutex_t lock;
    struct message_queue events, maps;
    struct cage_reports cages;
    struct broker_status status;
};

/* Stored events go out from the outbox, and only the others from here. */
static void hear(struct listener *listener, struct message *message)
{
    struct uplink *uplink = (struct uplink *)listener;
    if (cage_is_remote(&message->cage))
        return;
    if (message->seq)
        uplink->has_stored_event = true;
    pthread_mutex_lock(&uplink->lock);
    if (message->topic == TOPIC_MAP)
        message_queue_replace(&uplink->maps, message_retain(message));
    else if (message->topic == TOPIC_HEALTH)
        message_queue_replace(&uplink->events, message_retain(message));
    else if (uplink->events.n < MAX_WAITING_EVENTS && message->topic == TOPIC_ONSET)
        message_queue_push(&uplink->events, message_retain(message));
    pthread_mutex_unlock(&uplink->lock);
}

/* By these a hub that was restored from a backup finds out which labels it has given since. */
static void list_versions(const struct engine *engine, struct host_status *status)
{
    for (const struct hub_dictionary *followed = engine->hub_dictionaries;
         followed && status->n_versions < MAX_CAGES; followed = followed->next) {
        struct live_dictionary *live = followed->live;
        if (!live)
            continue;
        struct version_in_use *version = &status->versions[status->n_versions++];
        memcpy(version->dictionary, live_dictionary_identity(live)->id, sizeof version->dictionary);
        version->preset = followed->preset;
        version->issued = live_dictionary_issued(live);
    }
}

static void publish_status(struct uplink *uplink)
{
    const char *hub = uplink->engine->config->mqtt.hub;
    struct host_status status = {.is_online = true,
                                 .hub = hub[0] ? hub : NULL,
                                 .sent_position = (double)uplink->outbox.sent,
                                 .free_mb = store_status(uplink->engine->store).free_mb};
    list_versions(uplink->engine, &status);
    /* A copy, since the loop would wait for the lock while they are written out. */
    struct cage_reports cages = {0};
    pthread_mutex_lock(&uplink->lock);
    for (size_t i = 0; i < uplink->cages.n; i++)
        cage_reports_add(&cages, &uplink->cages.items[i]);
    pthread_mutex_unlock(&uplink->lock);
    char *text = host_status_write(uplink->outbox.origin, &status, &cages);
    free(cages.items);
    uplink->heartbeat_id = broker_publish(uplink->broker, NULL, "status", text, DELIVER_AND_RETAIN);
    free(text);
}

static void publish_event(struct uplink *uplink, const struct message *event)
{
    char *text = mqtt_payload(event->text, uplink->outbox.origin, NULL, NULL, 0, NULL);
    broker_publish(uplink->broker, event->cage.name, topic_names[event->topic], text,
                   event->topic == TOPIC_HEALTH ? DELIVER_AND_RETAIN : DELIVER_IF_IDLE);
    free(text);
}

static int publish_from_outbox(void *broker, const char *cage, const char *type, const char *text)
{
    return broker_publish(broker, cage, type, text, DELIVER_SURELY);
}

static void publish_waiting(struct uplink *uplink, struct message_queue *waiting)
{
    pthread_mutex_lock(&uplink->lock);
    struct message_queue events = *waiting;
    *waiting = (struct message_queue){0};
    pthread_mutex_unlock(&uplink->lock);
    for (struct message *event; (event = message_queue_pop(&events)); message_release(event)) {
        if (event->topic == TOPIC_HEALTH)
            message_queue_replace(&uplink->healths, message_retain(event));
        publish_event(uplink, event);
    }
    message_queue_clear(&events);
}

static void allow_unasked(struct uplink *uplink, uint64_t n_messages)
{
    outbox_sender_follow(&uplink->outbox, (struct hub_progress){.position = uplink->outbox.sent,
                                                                .n_allowed = n_messages});
}

static void on_connected(void *user)
{
    struct uplink *uplink = user;
    const struct config *config = uplink->engine->config;
    outbox_sender_restart(&uplink->outbox);
    uplink->dictionaries = (struct dictionary_subscriber){.engine = uplink->engine};
    if (uplink->hub.connected) {
        uplink->hub.connected(uplink->hub.user, uplink->broker);
    } else if (config->mqtt.hub[0]) {
        char *rest = mqtt_progress_topic(config->host);
        broker_subscribe(uplink->broker, config->mqtt.hub, "-", rest);
        free(rest);
        allow_unasked(uplink, FIRST_ALLOWANCE);
    }
    publish_status(uplink);
    for (size_t i = 0; i < uplink->healths.n; i++)
        publish_event(uplink, message_queue_at(&uplink->healths, i));
}

static void on_delivered(void *user, int id)
{
    struct uplink *uplink = user;
    if (id == uplink->heartbeat_id)
        uplink->heartbeat_id = 0;
    outbox_sender_note_delivery(&uplink->outbox, id);
}

static void on_message(void *user, const char *topic, const char *text, size_t bytes)
{
    struct uplink *uplink = user;
    struct hub_progress progress;
    if (uplink->hub.message)
        uplink->hub.message(uplink->hub.user, uplink->broker, topic, text, bytes);
    else if (!strstr(topic, "/-/progress/"))
        dictionary_subscriber_take(&uplink->dictionaries, topic, text, bytes);
    else if (hub_progress_read(text, uplink->outbox.origin.store, &progress))
        outbox_sender_follow(&uplink->outbox, progress);
}

static void every_second(struct uplink *uplink)
{
    uplink->next_heartbeat_s = clock_steady_s(uplink->engine->clock) + heartbeat_s;
    uplink->outbox.may_have_more = true; /* not all that is in the outbox has an event */
    outbox_sender_save(&uplink->outbox);
    if (!uplink->heartbeat_id)
        publish_status(uplink);
    publish_waiting(uplink, &uplink->maps);
    if (broker_is_connected(uplink->broker) && uplink->hub.every_second)
        uplink->hub.every_second(uplink->hub.user, uplink->broker);
    else if (broker_is_connected(uplink->broker))
        dictionary_subscriber_update(&uplink->dictionaries, uplink->broker);
    struct broker_status status = {.is_connected = broker_is_connected(uplink->broker),
                                   .cause = *broker_trouble(uplink->broker),
                                   .n_unsent = outbox_sender_count_unsent(&uplink->outbox)};
    pthread_mutex_lock(&uplink->lock);
    uplink->status = status;
    pthread_mutex_unlock(&uplink->lock);
}

static double exchange_round(void *user)
{
    struct uplink *uplink = user;
    bool was_connected = broker_is_connected(uplink->broker);
    broker_work(uplink->broker, WAIT_MS);
    publish_waiting(uplink, &uplink->events);
    if (clock_steady_s(uplink->engine->clock) >= uplink->next_heartbeat_s ||
        was_connected != broker_is_connected(uplink->broker))
        every_second(uplink);
    uplink->outbox.may_have_more |= atomic_exchange(&uplink->has_stored_event, false);
    if (broker_is_connected(uplink->broker))
        outbox_sender_send(&uplink->outbox, publish_from_outbox, uplink->broker);
    return 0;
}

static void send_the_rest(void *user)
{
    struct uplink *uplink = user;
    double until_s = clock_steady_s(system_clock) + max_parting_s;
    allow_unasked(uplink, MAX_WAITING_EVENTS);
    while (broker_is_connected(uplink->broker) && clock_steady_s(system_clock) < until_s &&
           (uplink->outbox.may_have_more || uplink->outbox.n_under_way)) {
        outbox_sender_send(&uplink->outbox, publish_from_outbox, uplink->broker);
        broker_work(uplink->broker, WAIT_MS);
    }
    broker_destroy(uplink->broker);
}

static void destroy(struct uplink *uplink)
{
    outbox_sender_close(&uplink->outbox);
    message_queue_clear(&uplink->healths);
    message_queue_clear(&uplink->events);
    message_queue_clear(&uplink->maps);
    pthread_mutex_destroy(&uplink->lock);
    free(uplink->cages.items);
    free(uplink->will);
    free(uplink);
}

struct uplink *uplink_start(struct engine *engine, struct bus *bus, struct uplink_hub hub,
                            struct cage_reports cages, struct error *error)
{
    struct uplink *uplink = NEW(struct uplink);
    *uplink = (struct uplink){.listener = {.hear = hear},
                              .engine = engine,
                              .bus = bus,
                              .hub = hub,
                              .cages = cages,
                              .status.cause = {"not connected yet"}};
    pthread_mutex_init(&uplink->lock, NULL);
    if (!outbox_sender_open(&uplink->outbox, engine->store, engine->config->host, error)) {
        destroy(uplink);
        return NULL;
    }
    uplink->will = host_status_write(uplink->outbox.origin, &(struct host_status){0}, NULL);
    uplink->broker = broker_create(engine->config, store_id(engine->store), uplink->will,
                                   (struct broker_listener){.connected = on_connected,
                                                            .delivered = on_delivered,
                                                            .message = on_message,
                                                            .user = uplink});
    bus_add(bus, &uplink->listener);
    uplink->worker = worker_start((struct worker_job){.name = "mqtt",
                                                      .niceness = 3,
                                                      .max_round_s = max_round_s,
                                                      .round = exchange_round,
                                                      .finish = send_the_rest,
                                                      .user = uplink});
    return uplink;
}

void uplink_stop(struct uplink *uplink)
{
    if (!uplink)
        return;
    worker_stop(uplink->worker);
    bus_remove(uplink->bus, &uplink->listener);
    destroy(uplink);
}

void uplink_set_cages(struct uplink *uplink, struct cage_reports cages)
{
    pthread_mutex_lock(&uplink->lock);
    free(uplink->cages.items);
    uplink->cages = cages;
    pthread_mutex_unlock(&uplink->lock);
}

struct broker_status uplink_status(struct uplink *uplink)
{
    pthread_mutex_lock(&uplink->lock);
    struct broker_status status = uplink->status;
    pthread_mutex_unlock(&uplink->lock);
    return status;
}
