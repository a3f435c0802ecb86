/* The file for records that the database will never take, so that they hold up no others and are
 * not lost either. docs/reference/store.md has its format. */
#pragma once
#include "daemon/store/transaction.h"

#define SET_ASIDE_FILE "set-aside.jsonl"

/* Whether a statement that failed with this code of SQLite's would fail again, whatever the disk
 * does. */
bool failure_is_lasting(int failure);

/* Appends the transaction. Returns false if that cannot be done. */
bool set_aside(const char *folder, const struct transaction *transaction, const char *cause,
               double time_s);
