/* Reads the calls of temp.chosen from the store, once and in order. */
#pragma once
#include "daemon/study/batches.h"

/* Fills `batches` with the calls' measures, and the first tables of schema.sql with the rest. */
void chosen_calls_read(struct database *database, double bout_gap_ms, struct batches *batches);
