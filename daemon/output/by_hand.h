/* Works an output from a command, while no daemon has it open. Both of these wait. */
#pragma once
#include "config/config.h"

/* Fires it once, and waits until it is off. Writes the time from the firing until it began. */
bool output_fire_by_hand(const struct config *config, const struct output_config *output,
                         double *delay_ms, struct error *error);

/* Opens and closes it, which sends its off byte. */
bool output_turn_off(const struct config *config, const struct output_config *output,
                     struct error *error);
