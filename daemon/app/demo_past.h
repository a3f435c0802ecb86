/* Gives the demo's home cages a simulated week, so that its first page has something to show. */
#pragma once
#include "config/config.h"

/* Writes it to a new store in the configuration's state folder. */
bool demo_write_past(const struct config *config, struct error *error);
