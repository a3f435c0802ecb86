/* Maps in the store: snapshots for replay, and the state that a restart resumes from. */
#pragma once
#include "core/map/map.h"
#include "daemon/store/transaction.h"

struct transaction *transaction_of_map_snapshot(const struct message *event, double time_s);
struct transaction *transaction_of_map_state(const char *cage, enum preset preset,
                                             const struct map_view *view);

/* Resumes the map if the cage has a state from the same preset. */
void stored_map_resume(struct database *database, const char *cage, enum preset preset,
                       struct map *map);

/* The latest map event up to that time, or failing that the first, which the caller frees; or
 * NULL. Sets *time_s to when it was. */
char *stored_map_snapshot(struct database *database, const char *cage, double *time_s);
