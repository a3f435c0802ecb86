/* Goes through a cage's time in quarters of an hour, and decides when a notice begins and ends.
 * Each step sees only what came before it, so files get the notices that a live cage would have
 * got. */
#pragma once
#include "core/stats/novelty.h"
#include "core/stats/usual_rate.h"

enum {
    QUARTER_S = 900, /* Quarters add up to the hours of any time zone. */
    HOUR_S = 3600,
    DAY_S = 86400,
    HISTORY_S = HISTORY_DAYS * DAY_S,
    MAX_NOTICE_EXAMPLES = 5,
};

enum notice_kind {
    NOTICE_SILENT,
    NOTICE_SURGE,
    NOTICE_NEW_TYPE,
    N_NOTICE_KINDS,
};

/* Its times count from 1970. */
struct notice {
    enum notice_kind kind;
    double since_s;  /* The change began at about this time. */
    double time_s;   /* It was noticed then, and the figures run from since_s to this. */
    double until_s;  /* It is NaN while the notice stands. */
    bool has_lasted; /* It ended because the new rate had become the usual one. */
    double n_calls, n_usual, listened_s;
    int past_days;
    double pitch_hz, duration_ms; /* These are the medians of a new type, and otherwise NaN. */
    /* Calls had to be this much louder than before to be heard. The caller may fill it in. */
    double deafer_db;
    uint64_t examples[MAX_NOTICE_EXAMPLES];
    size_t n_examples;
};

/* They are in the order in which they were noticed. The owner frees the items. */
struct notices {
    struct notice *items;
    size_t n, capacity;
};

void notices_add(struct notices *notices, const struct notice *notice);

/* Consecutive quarters of an hour. The owner frees the items. */
struct quarters {
    double from_s; /* It is a multiple of QUARTER_S. */
    struct tally *items;
    size_t n;
};

/* Sums the quarters that begin from `from_s` on, and before `to_s`. */
struct tally quarters_sum(const struct quarters *quarters, double from_s, double to_s);

/* What is known of a cage. It should reach back HISTORY_S before the time that is asked about. */
struct cage_history {
    struct quarters quarters;
    /* At each of these times another animal moved in, and the cage's past begins anew. */
    const double *arrivals_s;
    size_t n_arrivals;
    /* Adds one in `stride` of the calls of this time, in order. */
    void (*read_calls)(void *user, double from_s, double to_s, size_t stride,
                       struct described_calls *calls);
    /* Adds that call, if it still counts. */
    void (*read_call)(void *user, uint64_t id, struct described_calls *calls);
    /* Calls that can be played are preferred as examples. It may be NULL. */
    bool (*has_clip)(void *user, uint64_t id);
    void *user;
};

/* Judges the time from `from_s` to `to_s`. `notices` has those of the time before. It adds the new
 * ones, and notes the ends of any that stood. */
void notices_judge(const struct cage_history *history, double from_s, double to_s,
                   struct notices *notices);

/* Compares the `n_hours` before `to_s` with the cage's usual rate, as the notices do. */
struct rate_comparison notices_compare(const struct cage_history *history,
                                       const struct notices *notices, double to_s, size_t n_hours);
