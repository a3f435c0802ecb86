/* What hosts and their hub publish besides the rows of relay.h. docs/reference/facility.md has the
 * formats. Texts that are returned are the caller's to free. */
#pragma once
#include "core/dictionary/dictionary.h"
#include "core/measure/texture.h"
#include "proto/cage_report.h"

/* The ends of the topics that a hub publishes on, after squeakd/HUB/-/. */
char *mqtt_dictionary_topic(enum preset preset, const char *name);
char *mqtt_progress_topic(const char *host);

/* Who sent a message. A host that is installed anew has another store. */
struct origin {
    const char *host, *store;
};

/* Of a message from the outbox. Each names the one before, by which a hub knows that none is lost.
 */
struct outbox_order {
    uint64_t position, after;
};

/* A message as it goes to the broker: the object, which is JSON, with its origin added, and with
 * its order unless that is NULL. A call also has its patch, as stored, and its texture; others have
 * no bytes. */
char *mqtt_payload(const char *object, struct origin origin, const struct outbox_order *order,
                   const void *packed_patch, size_t packed_bytes, const struct texture *texture);

/* Both check what may come from anywhere. The origin's texts are borrowed from the JSON, and it
 * must be the host of the topic, since a broker's access rules are about topics. */
bool mqtt_read_origin(const cJSON *json, const char *topic, struct origin *origin,
                      struct error *error);
bool mqtt_read_order(const cJSON *json, struct outbox_order *order, struct error *error);

/* A version of one of the hub's dictionaries that has been in use. */
struct version_in_use {
    char dictionary[DICTIONARY_ID_BYTES];
    enum preset preset;
    struct issued issued;
};

/* A host's heartbeat. */
struct host_status {
    bool is_online;
    const char *hub; /* may be NULL */
    double sent_position, free_mb;
    struct version_in_use versions[MAX_CAGES];
    size_t n_versions;
    bool is_compatible; /* read only: it has our protocol and our patches */
};

/* `cages` is NULL for one that is not online. */
char *host_status_write(struct origin origin, const struct host_status *status,
                        const struct cage_reports *cages);
/* The hub's name is borrowed from the JSON. Each report gets the name that it has on its host.
 * Fails for a wrong name, having read all but the cages. */
bool host_status_read(const cJSON *json, struct host_status *status, struct cage_reports *cages,
                      struct error *error);

/* How far a hub has taken a store's outbox, and how many more messages it has room for. */
struct hub_progress {
    uint64_t position, n_allowed;
    bool wants_resend;
};

char *hub_progress_write(const char *store, struct hub_progress progress);
/* False unless it is right, and is about this store. */
bool hub_progress_read(const char *text, const char *store, struct hub_progress *progress);
