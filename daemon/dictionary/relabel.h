/* Brings stored calls up to the newest version of their dictionary, and to its examples. */
#pragma once
#include "daemon/dictionary/live_dictionary.h"
#include "daemon/system/progress.h"

enum relabelling_extent {
    RELABEL_OUTDATED, /* the calls that another version has labelled */
    RELABEL_ALL_BUT_KEEP_NAMES,
    RELABEL_ALL,
};

/* What was announced is kept
 * beside the new label. A call never leaves a rejected type for one that is not. Advances the
 * progress by one for each call. If it is cancelled, the calls so far keep their new labels. */
bool relabel_calls(struct store *store, struct live_dictionary *live,
                   enum relabelling_extent extent, struct progress *progress, struct error *error);
