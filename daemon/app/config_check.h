/* Whether a daemon could run with a configuration. */
#pragma once
#include "daemon/app/config_files.h"
#include "daemon/source/source.h"

/* Loads it, and checks all but its sources. NULL on failure. */
struct config *config_load_for_daemon(const struct config_sources *sources, struct error *error);

struct source_facts {
    uint32_t rate_hz;    /* It is 0 for a folder that has no file to tell it. */
    struct error remark; /* It says what a folder holds, and is empty for other sources. */
};

/* Whether the source is there and can carry the cage's band. Unless the failure is HEALTH_REFUSED,
 * the daemon would wait for the source. A folder is judged by its newest file. */
bool config_check_cage(const struct config *config, const struct cage_config *cage,
                       struct source_facts *facts, struct source_failure *failure);

/* A source that is absent may come, and one bad cage must not stop the others. */
bool config_has_usable_cage(const struct config *config, struct error *error);
