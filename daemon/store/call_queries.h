/* Lists the calls that pass a client's filters. Failures stick to the database. In each function
 * `dictionary` is an id, or empty for all. */
#pragma once
#include "daemon/store/calls.h"

enum {
    MAX_COUNTED_CALLS = 100000,
};

/* Visits one page. Returns the `next` that asks for the page after it, or 0 if there is none. */
uint64_t stored_calls_page(struct database *database, const struct call_query *query,
                           const char *dictionary, stored_call_fn *visit, void *user);

/* Counts the calls of this page and all that follow, up to MAX_COUNTED_CALLS. */
uint64_t stored_match_count(struct database *database, const struct call_query *query,
                            const char *dictionary);

/* Writes the first `max` calls that follow `after` in this order, and returns how many there are.
 * For GRID_BY_LIKENESS the order is only rough: it is by duration and frequency. */
size_t stored_ranked_calls(struct database *database, const struct call_query *query,
                           const char *dictionary, struct grid_query grid,
                           struct ranked_call *calls, size_t max);
