/* The events that have a seq, kept as they were sent so that they can be replayed. */
#pragma once
#include "daemon/store/database.h"
#include "proto/request.h"

/* For the store's writer, within a commit. */
void events_insert(struct database *database, const struct message *event);

uint64_t stored_last_seq(struct database *database);

/* The events of the subscription among the next `max_events` after *seq, which moves past them.
 * Returns how many messages it wrote. */
size_t stored_events(struct database *database, const struct subscription *subscription,
                     uint64_t *seq, struct message **messages, size_t max_events);

size_t stored_event_count(struct database *database, uint64_t after_seq, enum topic topic);
