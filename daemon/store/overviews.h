/* Summaries of the store. Each visits rows that are good only meanwhile. Failures stick to the
 * database. */
#pragma once
#include "daemon/store/database.h"
#include "proto/request.h"
#include "proto/rows.h"

enum {
    ACTIVITY_BIN_S = 900, /* so that bins add up to the hours of any time zone */
};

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
