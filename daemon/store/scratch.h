/* A store for calls that nobody keeps. It has no folder, writer or events, and is gone once it is
 * closed. It can be read like any other. Failures stick to the database. */
#pragma once
#include "daemon/store/transaction.h"

struct database *scratch_open(void);
/* Takes over the transaction, and writes it without its event. */
void scratch_save(struct database *database, struct transaction *transaction);
/* The row needs no cage. `seq` counts the calls from 1. */
void scratch_add_call(struct database *database, struct call_row row, const struct patch *patch,
                      uint64_t seq);
