/* Divides a cage's time into stretches of listening and gaps, and saves both. A gap is announced
 * when it ends. Use from one thread at a time. */
#pragma once
#include "daemon/capture/moment.h"
#include "daemon/store/store.h"
#include "proto/rows.h"

struct listening_time {
    struct store *store;
    struct cage_id cage;
    bool has_own_times; /* Its times are those of files, which no step of the clock moves. */
    bool is_listening;
    struct listening stretch;
    double saved_to_s;
    double earlier_listened_s; /* in stretches that have ended */
    const char *gap_reason;    /* NULL if no gap is open */
    double gap_from_s;
    bool gap_predates_cage;
    uint64_t n_gaps;
};

/* `absent_since_s` is when the cage was last known, or NaN. Reasons are borrowed. */
struct listening_time listening_time_start(struct store *store, struct cage_id cage,
                                           double absent_since_s, const char *absence_reason);

/* Ends any gap, and begins a stretch unless one is running. */
void listening_time_listen(struct listening_time *self, uint64_t recording, struct moment moment);

/* Goes on with a stretch that was begun earlier, and does not count its time so far again. */
void listening_time_resume(struct listening_time *self, const struct listening *stretch);

/* Saves a gap at once, wherever it lies. */
void listening_time_add_gap(struct listening_time *self, double from_time_s, double to_time_s,
                            const char *reason);

/* Lengthens a running stretch, and saves it now and then. */
void listening_time_advance(struct listening_time *self, struct moment moment);

/* Ends a running stretch at this moment, which may lie before its end so far. With a reason a gap
 * begins, unless one is open already. */
void listening_time_stop(struct listening_time *self, struct moment moment, const char *reason);

/* Ends any stretch and any gap at this moment, after which nothing more is known. */
void listening_time_end(struct listening_time *self, struct moment moment);

double listening_time_listened_s(const struct listening_time *self);
