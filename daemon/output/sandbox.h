/* What the systemd unit must allow, beyond sound cards, for the configured outputs. */
#pragma once
#include "config/config.h"

#include <stdio.h>

/* Writes a drop-in for squeakd.service. `program` is the whole path of squeakd. This fails, and
 * writes nothing, for a path that a unit file cannot hold as it is. */
bool sandbox_write(FILE *file, const struct config *config, const char *program,
                   struct error *error);
