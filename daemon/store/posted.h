/* What a daemon has posted to its URL, so that a restart neither loses nor repeats a post. */
#pragma once
#include "daemon/store/transaction.h"

/* Gives the seq up to which notices are done with. Returns false, and leaves it alone, if posting
 * was off in the last run. */
bool stored_posted_seq(struct database *database, uint64_t *seq);
void transaction_add_posted_seq(struct transaction *transaction, uint64_t seq);

/* The faults that were posted and are not over, as JSON that the caller frees; or NULL. */
char *stored_posted_faults(struct database *database);
void transaction_add_posted_faults(struct transaction *transaction, const char *json);

void transaction_forget_posted(struct transaction *transaction);

/* The first notices after one seq and up to another, in order. Returns how many it wrote. */
size_t stored_notices_to_post(struct database *database, uint64_t after_seq, uint64_t last_seq,
                              struct message **notices, size_t max_notices);
