/* Whether a daemon could run with a configuration. */
#pragma once
#include "daemon/app/config_files.h"
#include "daemon/source/source.h"

/* Loads it, and checks all but its sources. NULL on failure. */
struct config *config_load_for_daemon(const struct config_sources *sources, struct error *error);

/* Whether the source is there and can carry the cage's band. Writes its rate. Unless the failure is
 * HEALTH_REFUSED, the daemon would wait for the source. */
bool config_check_cage(const struct config *config, const struct cage_config *cage,
                       uint32_t *rate_hz, struct source_failure *failure);

/* A source that is absent may come, and one bad cage must not stop the others. */
bool config_has_usable_cage(const struct config *config, struct error *error);
