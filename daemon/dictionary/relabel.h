/* Goes over calls that are already stored. */
#pragma once
#include "daemon/engine/engine.h"

/* Labels every stored call of the dictionary with its newest version. What was announced is kept
 * beside it. Writes how many calls that was. */
bool relabel_calls(struct engine *engine, struct live_dictionary *live, size_t *n_calls,
                   struct error *error);

/* Spreads the names of the calls that users have named over all the dictionary's stored calls. */
bool respread_names(struct engine *engine, struct live_dictionary *live, struct error *error);

/* Stores a map of the cage's last calls, for a run that kept none as it went. */
bool map_last_calls(struct engine *engine, const struct cage_config *cage, struct error *error);
