/* The configuration for a command that works on a store: how its types are learned and its maps
 * are drawn is as it was when the store was made, unless the user says otherwise. */
#pragma once
#include "daemon/app/config_files.h"

/* As config_load. A NULL folder is the configured state folder. One that holds no readable store
 * adds nothing, so that the command can say what is wrong with it. */
struct config *config_load_for_store(const struct config_sources *sources,
                                     enum config_search search, const char *folder,
                                     struct error *error);
