/* Divides a cage's time into stretches of listening and gaps, and saves both. A gap is announced
 * when it ends. Use from one thread at a time. */
#pragma once
#include "daemon/store/calls.h"
#include "daemon/store/store.h"

struct coverage {
    struct store *store;
    const char *cage;
    bool is_listening;
    struct listening stretch;
    double saved_to_s;
    double earlier_listened_s; /* in stretches that have ended */
    const char *gap_reason;    /* NULL if no gap is open */
    double gap_from_s;
    bool gap_predates_cage;
    uint64_t n_gaps;
};

/* A moment, counted from the start of the recording and since 1970. */
struct moment {
    double at_s, time_s;
};

/* `absent_since_s` is when the cage was last known, or NaN. The texts are borrowed. */
struct coverage coverage_start(struct store *store, const char *cage, double absent_since_s,
                               const char *absence_reason);

/* Ends any gap, and begins a stretch unless one is running. */
void coverage_listen(struct coverage *coverage, uint64_t recording, struct moment moment);

/* Lengthens a running stretch, and saves it now and then. */
void coverage_advance(struct coverage *coverage, struct moment moment);

/* Ends a running stretch at this moment, which may lie before its end so far. With a reason a gap
 * begins, unless one is open already. */
void coverage_stop(struct coverage *coverage, struct moment moment, const char *reason);

/* Ends any gap. */
void coverage_finish(struct coverage *coverage, double time_s);

double coverage_listened_s(const struct coverage *coverage);
