#include "daemon/mqtt/dictionaries.h"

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
    *exchange = (struct dictionary_exchange){.pipeline = exchange->pipeline};
}

static bool publish(struct pipeline *pipeline, struct lexicon *lexicon, struct broker *broker)
{
    const struct dictionary_identity *identity = lexicon_identity(lexicon);
    char *text = lexicon_export(lexicon);
    char *rest = rest_of_topic(identity->preset, identity->name);
    /* Saved first: after a crash the hub must not give its labels to other types. */
    bool is_published = text && store_status(pipeline->store).health == HEALTH_OK &&
                        store_flush(pipeline->store, &(struct error){0}) &&
                        broker_publish(broker, NULL, rest, text, DELIVER_AND_RETAIN);
    free(rest);
    free(text);
    return is_published;
}

static void publish_changed(struct dictionary_exchange *exchange, struct broker *broker)
{
    struct lexicon *lexicon;
    for (size_t i = 0; (lexicon = library_at(exchange->pipeline->library, i)); i++) {
        RESERVE(exchange->published, exchange->capacity, i + 1);
        if (i == exchange->n_published)
            exchange->published[exchange->n_published++] = 0;
        uint64_t revision = lexicon_revision(lexicon);
        if (revision != exchange->published[i] && !lexicon_identity(lexicon)->imported &&
            publish(exchange->pipeline, lexicon, broker))
            exchange->published[i] = revision;
    }
}

void dictionary_exchange_work(struct dictionary_exchange *exchange, struct broker *broker)
{
    const struct config *config = exchange->pipeline->config;
    if (config_is_hub(config))
        publish_changed(exchange, broker);
    const struct following *first = exchange->pipeline->followings;
    for (const struct following *following = first; following != exchange->subscribed;
         following = following->next) {
        char *rest = rest_of_topic(following->preset, following->name);
        broker_subscribe(broker, config->mqtt.hub, "-", rest);
        free(rest);
    }
    exchange->subscribed = first;
}

void dictionary_exchange_take(struct dictionary_exchange *exchange, const char *topic,
                              const char *text, size_t bytes)
{
    struct pipeline *pipeline = exchange->pipeline;
    const char *topics_rest = strstr(topic, "/-/");
    for (struct following *following = pipeline->followings; topics_rest && following;
         following = following->next) {
        struct error error = {"it has over 16 MB"};
        char *rest = rest_of_topic(following->preset, following->name);
        if (strcmp(topics_rest + strlen("/-/"), rest) == 0 &&
            (bytes > MOST_DICTIONARY_BYTES ||
             !following_take(following, text, pipeline->library, pipeline->store, &error)))
            log_warning("refused the hub's dictionary %s: %s", following->name, error.message);
        free(rest);
    }
}
