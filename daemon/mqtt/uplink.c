#include "daemon/mqtt/uplink.h"

#include "daemon/events/message_queue.h"
#include "daemon/mqtt/dictionary_exchange.h"
#include "daemon/mqtt/outbox_sender.h"
#include "daemon/system/clock.h"
#include "daemon/system/worker.h"
#include "proto/fields.h"

#include <stdlib.h>

enum {
    WAIT_MS = 10, /* which is also the longest that an onset waits */
    MAX_WAITING_EVENTS = 1000,
    FIRST_ALLOWANCE = 8, /* until the hub has spoken */
};
static const double beat_s = 1;
static const double max_parting_s = 2;

struct uplink {
    struct listener listener; /* first, so that it leads to the uplink */
    const struct services *services;
    struct worker *worker;
    char *will;
    atomic_bool has_stored_event;

    /* The thread's own. */
    struct broker *broker;
    struct cursor cursor;
    struct dictionary_exchange dictionaries;
    struct message_queue healths; /* of every cage, for a broker that has forgotten them */
    double beat_at_s;
    int beat_id; /* 0 once it is delivered */

    pthread_mutex_t lock;
    struct message_queue events, maps;
    struct uplink_status status;
};

static void hear(struct listener *listener, struct message *message)
{
    struct uplink *uplink = (struct uplink *)listener;
    if (cage_is_remote(message->cage))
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

static cJSON *status_of_host(const struct engine *engine, bool is_online)
{
    cJSON *json = json_typed("host");
    json_add_text(json, "host", engine->config->host);
    json_add_text(json, "store", store_id(engine->store));
    cJSON_AddBoolToObject(json, "online", is_online);
    return json;
}

static void publish_status(struct uplink *uplink)
{
    struct engine *engine = uplink->services->engine;
    cJSON *json = status_of_host(engine, true);
    json_add_text(json, "hub", engine->config->mqtt.hub[0] ? engine->config->mqtt.hub : NULL);
    json_add_whole(json, "protocol", PROTOCOL_VERSION);
    json_add_whole(json, "grid", GRID_VERSION);
    json_add_whole(json, "sent", uplink->cursor.sent);
    json_add_rounded(json, "free_mb", store_status(engine->store).free_mb, 0);
    size_t count;
    struct cage_report *reports = cage_set_report(uplink->services->cage_set, &count);
    json_add_cage_reports(json, reports, count);
    free(reports);
    char *text = json_finish(json);
    uplink->beat_id =
        cage_set_is_changing(uplink->services->cage_set)
            ? 0
            : broker_publish(uplink->broker, NULL, "status", text, DELIVER_AND_RETAIN);
    free(text);
}

static void publish_event(struct uplink *uplink, const struct message *event)
{
    const struct engine *engine = uplink->services->engine;
    char *text = memory_format("%.*s,\"host\":\"%s\",\"store\":\"%s\"}", (int)event->bytes - 1,
                               event->text, engine->config->host, store_id(engine->store));
    broker_publish(uplink->broker, event->cage, topic_names[event->topic], text,
                   event->topic == TOPIC_HEALTH ? DELIVER_AND_RETAIN : DELIVER_IF_IDLE);
    free(text);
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

static void on_connected(void *user)
{
    struct uplink *uplink = user;
    const struct config *config = uplink->services->engine->config;
    cursor_restart(&uplink->cursor);
    dictionary_exchange_restart(&uplink->dictionaries);
    if (uplink->services->ingest) {
        ingest_subscribe(uplink->broker);
    } else if (config->mqtt.hub[0]) {
        char *rest = memory_format("progress/%s", config->host);
        broker_subscribe(uplink->broker, config->mqtt.hub, "-", rest);
        free(rest);
        cursor_allow(&uplink->cursor, uplink->cursor.sent, FIRST_ALLOWANCE);
    }
    publish_status(uplink);
    for (size_t i = 0; i < uplink->healths.n; i++)
        publish_event(uplink, message_queue_at(&uplink->healths, i));
}

static void on_delivered(void *user, int id)
{
    struct uplink *uplink = user;
    if (id == uplink->beat_id)
        uplink->beat_id = 0;
    cursor_note_delivery(&uplink->cursor, id);
}

static void take_progress(struct uplink *uplink, const char *text)
{
    struct fields fields = {0};
    cJSON *json = cJSON_Parse(text);
    uint64_t after = field_whole(&fields, json, "after", 0);
    uint64_t room = field_whole(&fields, json, "room", 1);
    if (strcmp(field_text(&fields, json, "store", NAME_BYTES), store_id(uplink->cursor.store)) ==
            0 &&
        !fields.bad) {
        cursor_allow(&uplink->cursor, after, room);
        if (json_flag(json, "resend"))
            cursor_rewind(&uplink->cursor, after);
    }
    cJSON_Delete(json);
}

static void on_message(void *user, const char *topic, const char *text, size_t bytes)
{
    struct uplink *uplink = user;
    if (uplink->services->ingest)
        ingest_take(uplink->services->ingest, uplink->broker, topic, text, bytes);
    else if (!strstr(topic, "/-/progress/"))
        dictionary_exchange_take(&uplink->dictionaries, topic, text, bytes);
    else if (bytes < TEXT_BYTES)
        take_progress(uplink, text);
}

static void beat(struct uplink *uplink)
{
    uplink->beat_at_s = clock_steady_s(system_clock) + beat_s;
    uplink->cursor.may_have_more = true; /* not all that is in the outbox has an event */
    cursor_save(&uplink->cursor);
    if (!uplink->beat_id)
        publish_status(uplink);
    publish_waiting(uplink, &uplink->maps);
    if (broker_is_connected(uplink->broker))
        dictionary_exchange_work(&uplink->dictionaries, uplink->broker);
    struct uplink_status status = {.is_connected = broker_is_connected(uplink->broker),
                                   .cause = *broker_trouble(uplink->broker),
                                   .n_unsent = cursor_count_unsent(&uplink->cursor)};
    pthread_mutex_lock(&uplink->lock);
    uplink->status = status;
    pthread_mutex_unlock(&uplink->lock);
}

static double work(void *user)
{
    struct uplink *uplink = user;
    bool was_connected = broker_is_connected(uplink->broker);
    broker_work(uplink->broker, WAIT_MS);
    publish_waiting(uplink, &uplink->events);
    if (clock_steady_s(system_clock) >= uplink->beat_at_s ||
        was_connected != broker_is_connected(uplink->broker))
        beat(uplink);
    uplink->cursor.may_have_more |= atomic_exchange(&uplink->has_stored_event, false);
    if (broker_is_connected(uplink->broker))
        cursor_send(&uplink->cursor, uplink->broker);
    return 0;
}

static void part(void *user)
{
    struct uplink *uplink = user;
    double until_s = clock_steady_s(system_clock) + max_parting_s;
    cursor_allow(&uplink->cursor, uplink->cursor.sent, MAX_WAITING_EVENTS);
    while (broker_is_connected(uplink->broker) && clock_steady_s(system_clock) < until_s &&
           (uplink->cursor.may_have_more || uplink->cursor.n_under_way)) {
        cursor_send(&uplink->cursor, uplink->broker);
        broker_work(uplink->broker, WAIT_MS);
    }
    broker_destroy(uplink->broker);
}

struct uplink *uplink_start(const struct services *services, struct error *error)
{
    struct engine *engine = services->engine;
    struct uplink *uplink = NEW(struct uplink);
    *uplink = (struct uplink){.listener = {.hear = hear},
                              .services = services,
                              .dictionaries = {.engine = engine},
                              .status.cause = {"not connected yet"}};
    if (!cursor_open(&uplink->cursor, engine->store, engine->config->host, error)) {
        cursor_close(&uplink->cursor);
        free(uplink);
        return NULL;
    }
    pthread_mutex_init(&uplink->lock, NULL);
    uplink->will = json_finish(status_of_host(engine, false));
    uplink->broker = broker_create(engine->config, store_id(engine->store), uplink->will,
                                   (struct broker_listener){.connected = on_connected,
                                                            .delivered = on_delivered,
                                                            .message = on_message,
                                                            .user = uplink});
    bus_add(services->bus, &uplink->listener);
    uplink->worker = worker_start((struct worker_job){.name = "mqtt",
                                                      .niceness = 3,
                                                      .max_round_s = INFINITY,
                                                      .round = work,
                                                      .finish = part,
                                                      .user = uplink});
    return uplink;
}

void uplink_stop(struct uplink *uplink)
{
    if (!uplink)
        return;
    worker_stop(uplink->worker);
    bus_remove(uplink->services->bus, &uplink->listener);
    cursor_close(&uplink->cursor);
    dictionary_exchange_restart(&uplink->dictionaries);
    message_queue_clear(&uplink->healths);
    message_queue_clear(&uplink->events);
    message_queue_clear(&uplink->maps);
    pthread_mutex_destroy(&uplink->lock);
    free(uplink->will);
    free(uplink);
}

struct uplink_status uplink_status(struct uplink *uplink)
{
    pthread_mutex_lock(&uplink->lock);
    struct uplink_status status = uplink->status;
    pthread_mutex_unlock(&uplink->lock);
    return status;
}
