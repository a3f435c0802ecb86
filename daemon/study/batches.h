/* The measures of a report's calls, in memory. Calls that agree in group, animal, day, type, shape
 * and name form a batch. No figure tells those apart, so SQL can group batches and not calls, which
 * is many times faster. */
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

/* Values are in units of their last decimal, which a float holds exactly. They lie call by call
 * until the batch is closed, and then column by column. */
struct batch {
    float *values;
    size_t n_calls, capacity;
    size_t first_serial, last_serial;
};

struct batched_call {
    uint32_t batch, index; /* the second counts within the batch */
    bool follows;          /* the call before it is in the same bout, with no playback between */
};

/* Starts as all zeros. */
struct batches {
    struct batch *items;
    size_t n, capacity;
    size_t n_closed;
    /* The calls lie animal by animal, in order of time. A call's index is its serial number. */
    struct batched_call *calls;
    size_t n_calls, calls_capacity;
};

/* Adds an empty batch, and returns its number. */
size_t batches_begin(struct batches *batches);
/* A measure that the call lacks is NaN. Returns the call's serial number. */
size_t batches_add_call(struct batches *batches, size_t batch, bool follows,
                        const double values[N_BATCH_COLUMNS]);
/* Makes the batches so far readable. No call may be added to them afterwards. */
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
struct scaled_sample batches_sample(const struct batches *batches, struct call_list calls,
                                    size_t column);

/* Adds two SQL functions, which may be used for as long as the batches last. `list` is the numbers
 * of some batches, as group_concat joins them, and temp.measure_names has the names of the
 * measures.
 *
 * spread_of(list, measure) gives what spread() of functions.h would for those calls.
 * shares_of(list, measure, low, width) gives a JSON list of their shares in 30 bins. */
void batches_add_functions(struct batches *batches, struct database *database);

/* What one of an animal's rarefied statistics (core/stats/rarefaction.h) was worked out from. */
struct rarefied_sample {
    size_t batch;               /* any batch of the animal's */
    size_t n_items, run_length; /* in calls, steps or syllables */
};

/* Adds a row to temp.rarefied. A NaN is kept as an empty value. */
void rarefied_save(struct database *database, struct rarefied_sample sample, const char *statistic,
                   double value);
