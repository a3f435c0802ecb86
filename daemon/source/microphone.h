/* Capture through PortAudio on ALSA. */
#pragma once
#include "daemon/source/source.h"

struct source *microphone_open(const struct source_request *request,
                               struct source_failure *failure);
