/* Keeps the labels and spread names of a map's calls those of the cage's dictionary as it now
 * stands. A call may stay in the window for days, while its type is split, merged or retired. */
#pragma once
#include "daemon/dictionary/live_dictionary.h"
#include "proto/events.h"

struct map_name {
    uint64_t call;
    char name[TYPE_NAME_BYTES]; /* empty if none has spread to it */
};

/* Starts as all zeros, but for the first two. */
struct map_labels {
    struct store *store;
    bool waits_for_store; /* so that labels do not depend on how much is saved yet */
    /* What was last followed. Without a live dictionary, the labels are left as they came. */
    struct live_dictionary *live;
    uint64_t revision;
    char dictionary[DICTIONARY_ID_BYTES]; /* empty if the calls have no labels */
    /* Of the calls that are saved, in the map's order. There are none without examples. */
    struct map_name *names;
    size_t n_names;
    bool awaits_calls; /* that were not saved yet */
};

/* Labels anew each call whose label has ended or is of another dictionary, or that has none.
 * `live` may be NULL. Returns whether anything has changed under a map that is not empty. */
bool map_labels_follow(struct map_labels *labels, struct map *map, struct live_dictionary *live,
                       bool has_new_calls);

void map_labels_free(struct map_labels *labels);

/* The view's calls. The caller frees the result's `calls`. */
struct map_legend map_labels_legend(const struct map_labels *labels, const struct map_view *view);
