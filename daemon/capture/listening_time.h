/* Divides a cage's time into stretches of listening and gaps, and saves both. A gap is announced
 * when it ends. Use from one thread at a time. */
#pragma once
#include "daemon/store/calls.h"
#include "daemon/store/store.h"

struct listening_time {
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
struct listening_time listening_time_start(struct store *store, const char *cage,
                                           double absent_since_s, const char *absence_reason);

/* Ends any gap, and begins a stretch unless one is running. */
void listening_time_listen(struct listening_time *listening, uint64_t recording,
                           struct moment moment);

/* Lengthens a running stretch, and saves it now and then. */
void listening_time_advance(struct listening_time *listening, struct moment moment);

/* Ends a running stretch at this moment, which may lie before its end so far. With a reason a gap
 * begins, unless one is open already. */
void listening_time_stop(struct listening_time *listening, struct moment moment,
                         const char *reason);

/* Ends any gap. */
void listening_time_finish(struct listening_time *listening, double time_s);

double listening_time_listened_s(const struct listening_time *listening);
