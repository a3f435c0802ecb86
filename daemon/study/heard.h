/* Reads a report's calls from the store, once and in order, into the tables of heard.sql. */
#pragma once
#include "daemon/study/batches.h"

void heard_read(struct database *database, double bout_gap_ms, struct batches *batches);
