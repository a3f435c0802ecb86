/* Pulses, and the clocks of other instruments. Failures of reading stick to the database. */
#pragma once
#include "daemon/store/transaction.h"
#include "proto/request.h"

void transaction_add_pulse(struct transaction *transaction, const struct pulse *pulse);

/* Spans replace what was known of that clock in the recording, with the marks that were timed by
 * it, unless they go on from the part before. Marks are added. */
void transaction_change_clocks(struct transaction *transaction, const struct clock_change *change);

/* Returns whether the recording has a span or a mark of that clock which these requests lack. They
 * are a JSON list of set_clock and add_marks. */
bool stored_clock_has_more(struct database *database, uint64_t recording, const char *clock,
                           const char *requests);

bool stored_has_pulses(struct database *database, uint64_t recording);
/* In order. The caller frees them. */
double *stored_pulse_onsets_s(struct database *database, uint64_t recording, size_t *count);
