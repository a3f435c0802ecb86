/* A file or the simulator, delivered at the pace of a microphone. */
#pragma once
#include "daemon/source/source.h"

struct source *playback_open_file(const struct source_request *request,
                                  struct source_failure *failure);
struct source *playback_open_simulator(const struct source_request *request);
