#include "daemon/hub/hub.h"

#include "daemon/hub/ingest.h"
#include "daemon/hub/lost_versions.h"

#include <stdlib.h>

struct hub {
    struct engine *engine;
    struct hosts hosts;
    struct ingest ingest;
    double connected_since_s;
    /* The revision of each dictionary of the registry that the broker has, or 0. */
    uint64_t *published;
    size_t n_published, capacity;
};

struct hub *hub_open(struct engine *engine, struct error *error)
{
    struct database *database = store_read(engine->store, error);
    if (!database)
        return NULL;
    struct hub *hub = NEW(struct hub);
    hub->engine = engine;
    hub->ingest = (struct ingest){.engine = engine, .hosts = &hub->hosts};
    hosts_load(&hub->hosts, engine->clock, database);
    learner_hold(engine->learner, !lost_versions_are_known(&hub->hosts, 0));
    if (database_finish(database, error))
        return hub;
    hub_close(hub);
    return NULL;
}

void hub_close(struct hub *hub)
{
    if (!hub)
        return;
    hosts_free(&hub->hosts);
    free(hub->published);
    free(hub);
}

static void on_connected(void *user, struct broker *broker)
{
    struct hub *hub = user;
    hub->n_published = 0;
    hub->connected_since_s = clock_steady_s(hub->engine->clock);
    lost_versions_subscribe(hub->engine, broker);
    ingest_subscribe(broker);
}

static void on_message(void *user, struct broker *broker, const char *topic, const char *text,
                       size_t bytes)
{
    struct hub *hub = user;
    if (!lost_versions_take(hub->engine, topic, text, bytes))
        ingest_take(&hub->ingest, broker, topic, text, bytes);
}

static bool publish(struct store *store, struct live_dictionary *live, struct broker *broker)
{
    const struct dictionary_identity *identity = live_dictionary_identity(live);
    char *text = live_dictionary_export(live, NULL);
    char *rest = mqtt_dictionary_topic(identity->preset, identity->name);
    /* Saved first: after a crash the hub must not give its labels to other types. */
    bool is_published = text && store_status(store).health == HEALTH_OK &&
                        store_flush(store, &(struct error){0}) &&
                        broker_publish(broker, NULL, rest, text, DELIVER_AND_RETAIN);
    free(rest);
    free(text);
    return is_published;
}

static void publish_changed_dictionaries(struct hub *hub, struct broker *broker)
{
    struct live_dictionary *live;
    for (size_t i = 0; (live = dictionary_registry_at(hub->engine->registry, i)); i++) {
        RESERVE(hub->published, hub->capacity, i + 1);
        if (i == hub->n_published)
            hub->published[hub->n_published++] = 0;
        uint64_t revision = live_dictionary_revision(live);
        if (revision != hub->published[i] && !live_dictionary_identity(live)->imported &&
            publish(hub->engine->store, live, broker))
            hub->published[i] = revision;
    }
}

static void every_second(void *user, struct broker *broker)
{
    struct hub *hub = user;
    if (lost_versions_are_known(&hub->hosts,
                                clock_steady_s(hub->engine->clock) - hub->connected_since_s))
        learner_hold(hub->engine->learner, false);
    publish_changed_dictionaries(hub, broker);
}

struct uplink_hub hub_for_uplink(struct hub *hub)
{
    if (!hub)
        return (struct uplink_hub){0};
    return (struct uplink_hub){.connected = on_connected,
                               .message = on_message,
                               .every_second = every_second,
                               .user = hub};
}

void hub_add_to_status(struct hub *hub, struct daemon_status *status)
{
    hosts_add_to_status(&hub->hosts, status);
}
