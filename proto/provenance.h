/* The settings that results were made with. */
#pragma once
#include "config/config.h"

/* A JSON object of "section.key" and each value as it would be typed. The caller frees it. */
char *provenance_json(const struct config *config, const struct cage_config *cage,
                      bool has_given_segments);

/* Of a remote cage's recording: the host found its calls, but it is the hub that labels them. The
 * caller frees it. */
char *provenance_json_on_hub(const char *hosts_json, const struct config *config,
                             const struct cage_config *cage);
