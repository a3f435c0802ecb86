/* The configuration of one invocation: defaults, then the file, then --set. */
#pragma once
#include "daemon/cli/command.h"

enum config_search {
    CONFIG_IF_GIVEN,
    CONFIG_OR_DEFAULT, /* without --config, the user's file or else the system's, if there is one */
    CONFIG_FOR_CLIENT, /* the same, and the service's socket and state if the user has none */
};

/* NULL on failure. */
struct config *load_config(const struct invocation *invocation, enum config_search search,
                           struct error *error);
