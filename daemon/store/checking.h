/* What the queue and the random sample read. Both cut each recording into the same stretches, and
 * a call belongs to the one that holds its middle. Failures stick to the database. */
#pragma once
#include "daemon/store/stretches.h"

enum {
    STRETCH_S = 2,
};

/* The stretch reaches from index * STRETCH_S. */
struct stretch_id {
    uint64_t recording, index;
};

static inline uint64_t stretch_index_of(struct interval call)
{
    return (uint64_t)((call.onset_s + call.offset_s) / 2 / STRETCH_S);
}

static inline struct interval stretch_span(uint64_t index)
{
    return (struct interval){(double)index * STRETCH_S, (double)(index + 1) * STRETCH_S};
}

/* Returns the recordings whose audio is kept, so that they can be checked. */
struct stored_recordings stored_checkable_recordings(struct database *database);

/* Visits the detector's own calls that reach into the span, as they were before any correction, in
 * order of onset. One that is interference, or of a rejected type, does not count. */
void stored_found_calls(struct database *database, uint64_t recording, struct interval span,
                        void (*visit)(void *user, struct interval call, bool counts), void *user);

struct measured_call {
    struct stretch_id stretch;
    double duration_ms, snr_db, wiener_entropy, mean_frequency_hz, sureness;
    bool is_checked;
};

typedef void measured_call_fn(void *user, const struct measured_call *call);

/* Visits about so many calls of the checkable recordings, if there are more, and always the same.
 * With `only_checked` they are from the stretches that are checked. Rejected calls are among them,
 * since a model learns from those too. */
void stored_some_calls(struct database *database, bool only_checked, size_t n_wanted,
                       measured_call_fn *visit, void *user);
void stored_calls_of_stretch(struct database *database, struct stretch_id stretch,
                             measured_call_fn *visit, void *user);
