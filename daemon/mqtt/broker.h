/* A connection to the broker that comes back by itself. Use it from one thread, where its listener
 * is called too. Topics are squeakd/HOST/CAGE/REST, with "-" for no cage. */
#pragma once
#include "config/config.h"

struct broker;

struct broker_listener {
    /* Nothing of an earlier connection is left: no subscription, and no message under way. */
    void (*connected)(void *user);
    void (*delivered)(void *user, int id);
    /* The text ends with a NUL. */
    void (*message)(void *user, const char *topic, const char *text, size_t bytes);
    void *user;
};

enum mqtt_delivery {
    DELIVER_IF_IDLE, /* at most once, and not at all while earlier ones wait */
    DELIVER_SURELY,
    DELIVER_AND_RETAIN,
};

/* Whether the password and the authority can be read. */
bool broker_check(const struct mqtt_config *config, struct error *error);

/* The will is retained as this host's status. All is borrowed. */
struct broker *broker_create(const struct config *config, const char *store, const char *will,
                             struct broker_listener listener);
/* Leaves the will as its last word. */
void broker_destroy(struct broker *broker);

/* Connects, reads and writes. Waits up to that long if there is nothing to do. */
void broker_work(struct broker *broker, int wait_ms);

bool broker_is_connected(const struct broker *broker);
/* Why it is not. */
const struct error *broker_trouble(const struct broker *broker);

/* Under this host. Returns the id that `delivered` will be told, or 0 if it was not sent. */
int broker_publish(struct broker *broker, const char *cage, const char *rest, const char *text,
                   enum mqtt_delivery delivery);
void broker_subscribe(struct broker *broker, const char *host, const char *cage, const char *rest);
