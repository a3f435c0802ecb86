/* The daemon's link to a broker. It has a thread of its own, which nothing waits for. */
#pragma once
#include "daemon/engine/engine.h"
#include "daemon/events/bus.h"
#include "daemon/mqtt/broker.h"
#include "proto/status.h"

struct uplink;

/* What a hub does besides, on the uplink's thread. All zeros on any other host. */
struct uplink_hub {
    void (*connected)(void *user, struct broker *broker);
    void (*message)(void *user, struct broker *broker, const char *topic, const char *text,
                    size_t bytes);
    void (*every_second)(void *user, struct broker *broker); /* while it is connected */
    void *user;
};

/* On the loop's thread, before any event is delivered. Takes over the reports on this computer's
 * own cages. */
struct uplink *uplink_start(struct engine *engine, struct bus *bus, struct uplink_hub hub,
                            struct cage_reports cages, struct error *error);
/* After the loop has ended. Takes a moment to send what is left. Accepts NULL. */
void uplink_stop(struct uplink *uplink);

/* Takes over newer reports, for the next heartbeat. */
void uplink_set_cages(struct uplink *uplink, struct cage_reports cages);

struct broker_status uplink_status(struct uplink *uplink);
