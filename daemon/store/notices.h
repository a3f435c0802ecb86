/* Notices, and what is read to find them. Failures of reading stick to the database. */
#pragma once
#include "daemon/store/transaction.h"

/* Saves it and announces it. */
void transaction_add_notice(struct transaction *transaction, const struct cage_notice *notice);
/* Saves when and how it ended. */
void transaction_end_notice(struct transaction *transaction, const struct cage_notice *notice);
void transaction_set_judged(struct transaction *transaction, const char *cage, double until_s);
/* Takes back what was judged of each cage from the start of its earliest recording after this one,
 * since that time must be judged again. */
void transaction_unjudge_for_recordings(struct transaction *transaction, uint64_t after_recording);

/* Returns those of the cage that were noticed by this time. */
struct notices stored_notices(struct database *database, const char *cage, double by_s);

/* Returns the times at which the key `animal` of the cage's trials or files took a new value, other
 * than its first. The caller frees them. */
double *stored_arrivals(struct database *database, const char *cage, size_t *count);

/* These two are the readers of a struct cage_history. */
void stored_described_calls(struct database *database, const char *cage, double from_s, double to_s,
                            size_t stride, struct described_calls *calls);
void stored_described_call(struct database *database, uint64_t call, struct described_calls *calls);

/* Returns the mean level of the faintest call that could be heard, or NaN if that is not known. */
double stored_faintest_dbfs(struct database *database, const char *cage, double from_s,
                            double to_s);
