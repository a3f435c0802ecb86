/* Reads what a store knows of a cage's weeks, and finds its notices in that. The daemon, analyze,
 * the digest and the dashboard all go through here. Failures stick to the database. */
#pragma once
#include "daemon/store/overviews.h"

/* It borrows all three. The folder is the store's, and holds its clips. */
struct cage_in_store {
    struct database *database;
    const char *folder;
    const struct heard_cage *heard;
};

/* Returns what is needed to judge the time from `from_s` to `to_s`. It borrows `cage`. */
struct cage_history cage_history_read(struct cage_in_store *cage, double from_s, double to_s);
void cage_history_free(struct cage_history *history);

/* Goes on from heard->judged_until_s, up to `to_s` at most. `notices` has the stored ones, and is
 * changed as by notices_judge. */
void cage_history_judge(struct cage_in_store *cage, double to_s, struct notices *notices);

/* A cage's figures for a span of time, as the digest and the rack show them. */
struct cage_review {
    struct quarters quarters;          /* They cover at least the span. */
    struct rate_comparison comparison; /* It is of the span's last hours. */
    struct notices notices;            /* These are all that were noticed by the span's end. */
    double last_call_s;                /* It is NaN if there was none. */
};

/* With `judges`, it also finds the notices that have not been stored yet. */
struct cage_review cage_review(struct cage_in_store *cage, double from_s, double to_s,
                               size_t n_compared_hours, bool judges);
void cage_review_free(struct cage_review *review);
