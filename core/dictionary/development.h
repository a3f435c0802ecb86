/* Follows a bird's syllables through time. Weeks of song, clustered together, join a syllable to
 * both of those that it parts into, or cut one that drifts at some day. So each type is joined to
 * any that it grew out of, and then followed back from its latest calls. */
#pragma once
#include "core/dictionary/cluster.h"

/* Changes the clustering's types. A type that has parted keeps the calls from before, and is the
 * parent of those that come after. `order` lists all calls, the earliest first. */
void development_follow(const struct features *features, const size_t *order,
                        const struct clustering_settings *settings, struct clustering *clustering);
