/* What an "ok" holds for each request. docs/reference/protocol.md describes the fields. */
#pragma once
#include "core/dictionary/training_set.h"
#include "core/map/place.h"
#include "proto/call_row.h"
#include "proto/decision.h"
#include "proto/rows.h"

/* Each appends one row to a cJSON list, and fits the store's function that visits such rows. */
void reply_append_call(void *list, const struct stored_call *call);
void reply_append_decision(void *list, const struct decision *decision);
void reply_append_trial(void *list, const struct trial *trial);
void reply_append_mark(void *list, const struct mark *mark);
void reply_append_cage(void *list, const struct cage_summary *cage);
void reply_append_count(void *list, const struct activity_count *count);
void reply_append_listened(void *list, const struct activity_listened *listened);
void reply_append_link(void *list, const struct lineage_link *link);

/* The same, for the reply that has one call. */
void reply_add_call(void *reply, const struct stored_call *call);

/* A map as it was stored, and the times of the cage's first and last. */
struct map_snapshot {
    char *event; /* JSON, or NULL */
    double time_s, first_time_s, last_time_s;
};

void reply_add_snapshot(cJSON *reply, const struct map_snapshot *snapshot);

/* For the gallery. The first returns the type's list of examples, which is empty. */
cJSON *reply_append_type(cJSON *types, int label, const struct patch *centroid);
void reply_append_example(cJSON *examples, const struct training_call *call);
void reply_append_point(void *points, const struct training_call *call, const place position);
