/* The daemon on simulated cages, in a folder that is thrown away. */
#pragma once
#include "daemon/app/config_files.h"
#include "daemon/app/daemon.h"

/* Three busy simulated cages and five quiet ones, and the user's settings but for real cages and a
 * broker. NULL on failure.
 */
struct config *demo_load_config(const struct config_sources *sources, struct error *error);

/* Chooses the configuration's folder and socket, and runs the plan with it. */
bool demo_run(struct config *config, struct daemon_plan plan, struct error *error);
