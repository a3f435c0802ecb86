/* The measures of a report's calls, in memory. Calls that no figure tells apart form a batch, so
 * that SQL groups batches and not calls. docs/internals.md has more. */
#pragma once
#include "core/signal/measures.h"
#include "daemon/store/database.h"

enum {
    SIMILARITY_COLUMN = N_MEASURES,
    N_BATCH_COLUMNS,
};

/* Starts as all zeros. */
struct batches {
    struct batch *items;
    size_t n, capacity;
    size_t n_closed;
};

/* Returns its number. */
size_t batches_begin(struct batches *batches);
/* NaN where it has none. */
void batches_add_call(struct batches *batches, size_t batch, const double values[N_BATCH_COLUMNS]);
/* Once no call will be added to those so far. */
void batches_close(struct batches *batches);
void batches_free(struct batches *batches);

/* For as long as the batches last, and on a list of their numbers from group_concat:
 * spread_of(list, measure) is like spread() of functions.h, and shares_of(list, measure, low,
 * width) a JSON list of the shares of calls in 30 bins. Also fills temp.measures with the measures'
 * names. */
void batches_add_functions(struct batches *batches, struct database *database);
