/* A hub's side of a facility: takes each host's outbox from the broker, in order and once.
 *
 * A broker may lose what it has acknowledged, and drops what a slow hub has not fetched. So the hub
 * saves each message together with its position, and tells the host how far it has got: to hold it
 * to its own pace, and to have it go back if a message is missing. */
#pragma once
#include "daemon/mqtt/broker.h"
#include "daemon/pipeline/cage_report.h"

#include <string.h>

struct facility;

static inline bool cage_is_remote(const char *name)
{
    return strchr(name, '.');
}

struct facility *facility_open(struct pipeline *pipeline, struct error *error);
/* Accepts NULL. */
void facility_close(struct facility *facility);

/* These two are for the broker's thread. */
void facility_subscribe(struct broker *broker);
void facility_take(struct facility *facility, struct broker *broker, const char *topic,
                   const char *text, size_t bytes);

/* These two are for any. The first takes over the list, and returns a longer one. */
struct cage_report *facility_add_reports(struct facility *facility, struct cage_report *reports,
                                         size_t *count);
void facility_tell_disks(struct facility *facility,
                         void (*tell)(void *user, const char *host, double free_mb), void *user);
