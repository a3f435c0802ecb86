#include "daemon/mqtt/dictionary_subscriber.h"

#include "daemon/system/log.h"
#include "proto/dictionary_file.h"
#include "proto/mqtt.h"

#include <stdlib.h>
#include <string.h>

void dictionary_subscriber_update(struct dictionary_subscriber *subscriber, struct broker *broker)
{
    const struct hub_dictionary *first = subscriber->engine->hub_dictionaries;
    for (const struct hub_dictionary *followed = first; followed != subscriber->subscribed;
         followed = followed->next) {
        char *rest = mqtt_dictionary_topic(followed->preset, followed->name);
        broker_subscribe(broker, subscriber->engine->config->mqtt.hub, "-", rest);
        free(rest);
    }
    subscriber->subscribed = first;
}

void dictionary_subscriber_take(struct dictionary_subscriber *subscriber, const char *topic,
                                const char *text, size_t bytes)
{
    struct engine *engine = subscriber->engine;
    const char *no_cage = strstr(topic, "/-/");
    for (struct hub_dictionary *followed = engine->hub_dictionaries; no_cage && followed;
         followed = followed->next) {
        struct error error = {"it has over 16 MB"};
        char *rest = mqtt_dictionary_topic(followed->preset, followed->name);
        if (strcmp(no_cage + strlen("/-/"), rest) == 0 &&
            (bytes > MAX_DICTIONARY_BYTES ||
             !hub_dictionary_take(followed, text, engine->registry, &error)))
            log_warning("refused the hub's dictionary %s: %s", followed->name, error.message);
        free(rest);
    }
}
