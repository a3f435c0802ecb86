/* Detects where the calls of a sound file are, and keeps nothing else of them. */
#pragma once
#include "core/channel_set.h"
#include "core/spectrum/detector_config.h"
#include "core/stats/matching.h"

/* Returns the calls on those of these channels that can be read, in true times and in order of
 * onset. `rate_hz` is the file's true rate, which the config must fit. The caller frees the items.
 */
struct intervals call_search(const char *path, uint32_t rate_hz, channel_set channels,
                             const struct detector_config *config);
