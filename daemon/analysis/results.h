/* The output folder of analyze. */
#pragma once
#include "daemon/engine/engine.h"

#define CALLS_FILE "calls.csv"

/* Writes calls.csv from the store, and how many rows it has. */
bool results_write_calls(struct engine *engine, size_t *n_calls, struct error *error);

/* Whether the folder holds a file of that name. */
bool results_has(const char *folder, const char *name);

/* Deletes an earlier result, and nothing else; never a daemon's state or a store in use. */
bool results_remove(const char *folder, struct error *error);
