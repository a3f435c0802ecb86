/* Reads settings from INI text, with inih, and from the command line. After a failure the
 * configuration may only be destroyed. */
#pragma once
#include "config/config.h"

enum {
    MAX_CONFIG_BYTES = 1 << 20,
};

/* Errors begin with "PATH:LINE". */
bool config_parse(struct config *config, const char *path, const char *text, size_t bytes,
                  struct error *error);

/* "section.key=value", or "cage.NAME.key=value", or "cage NAME.key=value". */
bool config_assign(struct config *config, const char *assignment, struct error *error);
