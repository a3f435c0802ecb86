/* Brings stored calls up to the newest version of their dictionary. */
#pragma once
#include "daemon/dictionary/live_dictionary.h"
#include "daemon/system/progress.h"

/* What was announced is kept beside the new label. Advances the progress by one for each call. If
 * it is cancelled, the calls so far keep their new labels. */
bool relabel_calls(struct store *store, struct live_dictionary *live, struct progress *progress,
                   struct error *error);
