/* The calls that users have named as examples, whose names a live dictionary spreads. */
#pragma once

#include "daemon/dictionary/live_dictionary.h"

/* Takes them from the store, if they have changed there. Failures stick to the database. Any
 * thread. */
void live_dictionary_load_examples(struct live_dictionary *live, struct database *database);
