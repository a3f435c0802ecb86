/* Summaries of the store, added to a reply. Failures stick to the database. */
#pragma once
#include "daemon/store/database.h"
#include "proto/request.h"

#define ISO(time) "strftime('%Y-%m-%dT%H:%M:%fZ', " time ", 'unixepoch')"

/* Every cage that has been listened to. */
void overview_cages(struct database *database, cJSON *reply);

/* A cage's calls by quarter of an hour and label, and the time listened. */
void overview_activity(struct database *database, const struct call_query *query, cJSON *reply);

/* The cage's map as it was at that time, and the times between which there are any. */
void overview_snapshot(struct database *database, const char *cage, double time_s, cJSON *reply);

/* Adds the JSON that a query makes. */
void reply_add_query(cJSON *reply, const char *key, struct database *database, const char *sql,
                     struct values values);
