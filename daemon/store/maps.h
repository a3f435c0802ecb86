/* Maps in the store: snapshots for replay, and the state that a restart resumes from. Failures of
 * reading stick to the database. */
#pragma once
#include "core/map/map.h"
#include "daemon/store/transaction.h"
#include "proto/replies.h"

void transaction_add_map_snapshot(struct transaction *transaction, const struct message *event,
                                  double time_s);
void transaction_add_map_state(struct transaction *transaction, const char *cage,
                               enum preset preset, const struct map_view *view);

/* Resumes the map if the cage has a state from the same preset, and that is not damaged. */
void stored_map_resume(struct database *database, const char *cage, enum preset preset,
                       struct map *map);

/* The latest up to that time, or failing that the first. The caller frees its event. */
struct map_snapshot stored_map_snapshot(struct database *database, const char *cage, double time_s);
