/* Summaries of the store. Each visits rows that are good only meanwhile. Failures stick to the
 * database. */
#pragma once
#include "core/stats/notices.h"
#include "core/vocabulary.h"
#include "daemon/store/database.h"
#include "proto/request.h"
#include "proto/rows.h"

/* Adds the name of every cage that has a recording. */
void stored_cage_names(struct database *database, struct vocabulary *names);

/* Every cage that has been listened to. */
void stored_cage_summaries(struct database *database,
                           void (*visit)(void *user, const struct cage_summary *cage), void *user);

/* The query's cage from one time to another: its calls by bin and label, and the time listened. */
void stored_activity_counts(struct database *database, const struct call_query *query,
                            void (*visit)(void *user, const struct activity_count *count),
                            void *user);
void stored_activity_listened(struct database *database, const struct call_query *query,
                              void (*visit)(void *user, const struct activity_listened *listened),
                              void *user);

/* What follows leaves out the files that do not say when they began. */

/* Both give the calls that count, and the time listened. */
struct tally stored_tally(struct database *database, const char *cage, double from_s, double to_s);
struct quarters stored_quarters(struct database *database, const char *cage, double from_s,
                                double to_s);

struct heard_cage {
    struct cage_id cage;
    double from_s, until_s; /* It was first and last listened to then. */
    double judged_until_s;  /* Its notices up to this time are stored. */
};

/* The owner frees the items. */
struct heard_cages {
    struct heard_cage *items;
    size_t n, capacity;
    double until_s; /* It is the latest of theirs, or 0. */
};

/* They are in order of name. In a daemon's store, a time beyond both `now_s` and the cage's newest
 * audio is from a clock that was wrong, and is passed over. */
struct heard_cages stored_heard_cages(struct database *database, double now_s);

/* These two give NaN if there is none. The first gives the first moment from this time on. */
double stored_next_listening_s(struct database *database, const char *cage, double time_s);
double stored_last_call_s(struct database *database, const char *cage, double before_s);

/* Visits each reason of the gaps that have ended, from the longest in all to the shortest. */
void stored_gap_totals(struct database *database, const char *cage, double from_s, double to_s,
                       void (*visit)(void *user, const char *reason, double length_s), void *user);

struct trigger_totals {
    const char *cage, *trigger;
    uint64_t n_hits, n_catches, n_others;
    /* These are of the hits. One that was limited came too often or too late. */
    uint64_t n_delivered, n_pretended, n_limited, n_failed;
};

/* Visits, in order of name, each trigger that decided anything in this time, and each that is in
 * the JSON list `configured`. */
void stored_trigger_totals(struct database *database, const char *cage, const char *configured,
                           double from_s, double to_s,
                           void (*visit)(void *user, const struct trigger_totals *totals),
                           void *user);
