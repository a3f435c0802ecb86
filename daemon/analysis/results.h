/* The output folder of analyze. */
#pragma once
#include "daemon/store/store.h"

#define CALLS_FILE "calls.csv"

/* Writes calls.csv from the store, and how many rows it has. */
bool results_write_calls(struct store *store, size_t *n_calls, struct error *error);

/* Deletes an earlier result, and nothing else; never a daemon's state or a store in use. */
bool results_remove(const char *folder, struct error *error);
