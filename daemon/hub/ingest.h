/* A hub's side of a facility: takes each host's outbox from the broker, in order and once.
 *
 * A broker may lose what it has acknowledged, and drops what a slow hub has not fetched. So the hub
 * saves each message together with its position, and tells the host how far it has got: to hold it
 * to its own pace, and to have it go back if a message is missing. */
#pragma once
#include "daemon/capture/cage_report.h"
#include "daemon/mqtt/broker.h"

#include <string.h>

struct ingest;

static inline bool cage_is_remote(const char *name)
{
    return strchr(name, '.');
}

struct ingest *ingest_open(struct engine *engine, struct error *error);
/* Accepts NULL. */
void ingest_close(struct ingest *ingest);

/* These two are for the broker's thread. */
void ingest_subscribe(struct broker *broker);
void ingest_take(struct ingest *ingest, struct broker *broker, const char *topic, const char *text,
                 size_t bytes);

/* These two are for any. The first takes over the list, and returns a longer one. */
struct cage_report *ingest_add_reports(struct ingest *ingest, struct cage_report *reports,
                                       size_t *count);
void ingest_tell_disks(struct ingest *ingest,
                       void (*tell)(void *user, const char *host, double free_mb), void *user);
