/* Chooses the calls of one page of the grid. */
#pragma once
#include "config/config.h"
#include "daemon/store/call_queries.h"

/* Writes up to query->limit calls in the grid's order, and how many they are. `dictionary` is an
 * id, or empty for all. */
bool grid_choose(struct database *database, const struct config *config,
                 const struct call_query *query, const char *dictionary, struct grid_query grid,
                 struct ranked_call *calls, size_t *n_calls, struct refusal *refusal);
