/* Trials and time marks. */
#pragma once
#include "daemon/store/record.h"
#include "proto/request.h"

/* Whether the request, to start or stop a trial or to drop a mark, fits the store. */
bool trials_can_take(struct database *database, const struct request *request,
                     struct refusal *refusal);

/* Starting a trial ends the one that is running in that cage. */
struct record *record_of_note(const struct request *request, double time_s);

/* Adds "trials" and "marks". */
void trials_describe(struct database *database, cJSON *reply);
