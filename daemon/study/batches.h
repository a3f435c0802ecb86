/* The measures of a report's calls, in memory. Calls that no figure tells apart form a batch, so
 * that SQL groups batches and not calls. docs/internals.md has more. */
#pragma once
#include "core/measure/measures.h"
#include "daemon/study/functions.h"

enum {
    SIMILARITY_COLUMN = N_MEASURES,
    N_BATCH_COLUMNS,
};

/* In temp.batches, outliers have this label in place of their nearest type's. */
enum {
    OUTLIER_LABEL = -1,
};

struct batched_call {
    uint32_t batch, index; /* the second counts within the batch */
    bool follows;          /* the call before it is in the same bout */
};

/* Starts as all zeros. */
struct batches {
    struct batch *items;
    size_t n, capacity;
    size_t n_closed;
    /* Animal by animal, in the order of calling. A call's index here is its serial number. */
    struct batched_call *calls;
    size_t n_calls, calls_capacity;
};

/* Returns its number. */
size_t batches_begin(struct batches *batches);
/* The values are NaN where it has none. Returns its serial number. */
size_t batches_add_call(struct batches *batches, size_t batch, bool follows,
                        const double values[N_BATCH_COLUMNS]);
/* Once no call will be added to those so far. */
void batches_close(struct batches *batches);
void batches_free(struct batches *batches);

struct call_list {
    uint32_t *serials;
    size_t n;
};

/* The calls of a list of batches from group_concat, in order. The caller frees the serials. */
struct call_list batches_list_calls(const struct batches *batches, const char *list);
/* Those calls' values of one measure, in order and without the missing ones. The caller frees the
 * values. */
struct sample batches_sample(const struct batches *batches, struct call_list calls, size_t column);

/* For as long as the batches last, and on a list of their numbers from group_concat:
 * spread_of(list, measure) is like spread() of functions.h, and shares_of(list, measure, low,
 * width) a JSON list of the shares of calls in 30 bins. Also fills temp.measures with the measures'
 * names. */
void batches_add_functions(struct batches *batches, struct database *database);
