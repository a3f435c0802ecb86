/* Pulses, and the clocks of other instruments. Failures of reading stick to the database. */
#pragma once
#include "daemon/store/transaction.h"
#include "proto/request.h"

void transaction_add_pulse(struct transaction *transaction, const struct pulse *pulse);

/* Replaces what was known of that clock in the recording, with the marks that were timed by it. */
void transaction_set_clock(struct transaction *transaction, const struct clock_rows *spans);
void transaction_add_marks(struct transaction *transaction, const struct clock_rows *marks);

/* In order. The caller frees them. */
double *stored_pulse_onsets_s(struct database *database, uint64_t recording, size_t *count);
