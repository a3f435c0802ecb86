#include "daemon/mqtt/dictionary_exchange.h"

#include "daemon/system/log.h"

#include <stdlib.h>
#include <string.h>

static char *rest_of_topic(enum preset preset, const char *name)
{
    return memory_format("labels/%s/%s", preset_names[preset], name);
}

void dictionary_exchange_restart(struct dictionary_exchange *exchange)
{
    free(exchange->published);
    *exchange = (struct dictionary_exchange){.engine = exchange->engine};
}

static bool publish(struct engine *engine, struct live_dictionary *live, struct broker *broker)
{
    const struct dictionary_identity *identity = live_dictionary_identity(live);
    char *text = live_dictionary_export(live);
    char *rest = rest_of_topic(identity->preset, identity->name);
    /* Saved first: after a crash the hub must not give its labels to other types. */
    bool is_published = text && store_status(engine->store).health == HEALTH_OK &&
                        store_flush(engine->store, &(struct error){0}) &&
                        broker_publish(broker, NULL, rest, text, DELIVER_AND_RETAIN);
    free(rest);
    free(text);
    return is_published;
}

static void publish_changed(struct dictionary_exchange *exchange, struct broker *broker)
{
    struct live_dictionary *live;
    for (size_t i = 0; (live = dictionary_registry_at(exchange->engine->registry, i)); i++) {
        RESERVE(exchange->published, exchange->capacity, i + 1);
        if (i == exchange->n_published)
            exchange->published[exchange->n_published++] = 0;
        uint64_t revision = live_dictionary_revision(live);
        if (revision != exchange->published[i] && !live_dictionary_identity(live)->imported &&
            publish(exchange->engine, live, broker))
            exchange->published[i] = revision;
    }
}

void dictionary_exchange_work(struct dictionary_exchange *exchange, struct broker *broker)
{
    const struct config *config = exchange->engine->config;
    if (config_is_hub(config))
        publish_changed(exchange, broker);
    const struct hub_dictionary *first = exchange->engine->hub_dictionaries;
    for (const struct hub_dictionary *hub_dictionary = first;
         hub_dictionary != exchange->subscribed; hub_dictionary = hub_dictionary->next) {
        char *rest = rest_of_topic(hub_dictionary->preset, hub_dictionary->name);
        broker_subscribe(broker, config->mqtt.hub, "-", rest);
        free(rest);
    }
    exchange->subscribed = first;
}

void dictionary_exchange_take(struct dictionary_exchange *exchange, const char *topic,
                              const char *text, size_t bytes)
{
    struct engine *engine = exchange->engine;
    const char *topics_rest = strstr(topic, "/-/");
    for (struct hub_dictionary *hub_dictionary = engine->hub_dictionaries;
         topics_rest && hub_dictionary; hub_dictionary = hub_dictionary->next) {
        struct error error = {"it has over 16 MB"};
        char *rest = rest_of_topic(hub_dictionary->preset, hub_dictionary->name);
        if (strcmp(topics_rest + strlen("/-/"), rest) == 0 &&
            (bytes > MAX_DICTIONARY_BYTES ||
             !hub_dictionary_take(hub_dictionary, text, engine->registry, engine->store, &error)))
            log_warning("refused the hub's dictionary %s: %s", hub_dictionary->name, error.message);
        free(rest);
    }
}
