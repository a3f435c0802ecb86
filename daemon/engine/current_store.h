/* Reads a store as it will be once its calls have caught up with their dictionaries, without
 * changing it. A daemon that has stopped, or an earlier release, may have left that undone. */
#pragma once

#include "config/config.h"
#include "daemon/store/merging.h"

/* Whether the store is of an older version, or has relabelling due. */
bool store_is_behind(const char *folder);
/* Writes an upgraded and relabelled copy of the store into the other folder. */
bool store_copy_current(const char *folder, const char *to_folder, const struct config *config,
                        struct error *error);
/* Adds the part's store, or if it is behind such a copy, as merging_add does. */
bool store_merge_current(struct database *database, struct merged_part *part,
                         const struct config *config, struct error *error);
/* Opens the store itself, or if it is behind, such a copy. */
struct database *store_open_current(const char *folder, const struct config *config,
                                    struct error *error);
