/* Looks along a neighbour's finished call for its copy here. */
#pragma once
#include "core/listen/leak_mask.h"

struct trace {
    struct span span;       /* of the copy; empty if too little of it was marked and audible */
    struct contour contour; /* likewise; free it */
    bool is_missing;        /* it should have been plain to hear, and was not */
    double lag_s;
    float level_db; /* here, less there; NaN if that could not be measured */
};

/* The mask has been marked to the call's end. */
struct trace overheard_trace(const struct hearing *hearing, const struct leak_mask *mask,
                             const struct coupling *coupling, const struct logged_call *call,
                             size_t min_columns);

/* Measures the copy as if it were a call. `first_frame` is that of column 0. */
struct squeak_call *overheard_describe(const struct hearing *hearing,
                                       const struct detector_config *config, struct trace *trace,
                                       uint64_t first_frame);
