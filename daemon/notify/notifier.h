/* Posts a running daemon's faults and stored notices, one post at a time, on a thread of its own.
 * The store is the queue of notices, so an outage costs no memory. For the loop's thread. */
#pragma once
#include "daemon/events/bus.h"
#include "daemon/store/store.h"

struct notifier;

/* Call it before any cage starts. If posting is off it gives NULL, and makes the store forget what
 * was posted, so that turning posting on never sends the past. It borrows the configuration. */
bool notifier_start(const struct config *config, struct store *store, struct bus *bus,
                    struct notifier **started, struct error *error);

/* Both accept NULL. The first does not wait. A request that is under way has half a second from
 * then to be answered, so that it need not be sent again after a restart. */
void notifier_ask_to_stop(struct notifier *notifier);
void notifier_stop(struct notifier *notifier);
