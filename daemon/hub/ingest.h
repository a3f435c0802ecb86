/* Takes each host's outbox from the broker, in order and once. For the broker's thread.
 *
 * A broker may lose what it has acknowledged, and drops what a slow hub has not fetched. So the hub
 * saves each message together with its position, and tells the host how far it has got: to hold it
 * to its own pace, and to have it go back if a message is missing. */
#pragma once
#include "daemon/hub/hosts.h"
#include "daemon/mqtt/broker.h"

struct ingest {
    struct engine *engine;
    struct hosts *hosts;
    double next_warning_s;
};

void ingest_subscribe(struct broker *broker);
void ingest_take(struct ingest *ingest, struct broker *broker, const char *topic, const char *text,
                 size_t bytes);
