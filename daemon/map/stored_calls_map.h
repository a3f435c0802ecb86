/* Maps of calls that are already stored, from the slices of their patches. */
#pragma once
#include "daemon/dictionary/live_dictionary.h"

/* Stores the map as it was at the end of each day that has calls after this one. The map goes on
 * from day to day, as a daemon's does, and begins anew for each dictionary. */
bool map_each_day(struct store *store, enum preset preset, const struct map_config *config,
                  uint64_t after_call, struct error *error);
