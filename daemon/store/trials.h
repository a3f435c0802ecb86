/* Trials and time marks. */
#pragma once
#include "daemon/store/transaction.h"
#include "proto/request.h"

/* Whether the request, to start or stop a trial or to drop a mark, fits the store. */
bool trials_can_take(struct database *database, const struct request *request,
                     struct refusal *refusal);

/* Starting a trial ends the one that is running in that cage. */
struct transaction *transaction_of_note(const struct request *request, double time_s);

void transaction_add_mark(struct transaction *transaction, const char *cage, double time_s,
                          const char *text);
/* Replaces the cage's trial of the same start. `to_s` is NaN while it runs. */
void transaction_add_trial(struct transaction *transaction, const char *cage, const char *name,
                           double from_s, double to_s, const cJSON *metadata);

/* Adds "trials" and "marks". */
void trials_describe(struct database *database, cJSON *reply);
