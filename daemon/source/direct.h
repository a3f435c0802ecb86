/* Capture straight from alsa-lib, for the rates that PortAudio refuses. */
#pragma once
#include "daemon/source/source.h"

enum {
    MAX_PORTAUDIO_RATE_HZ = 384000,
};

struct source *direct_open(const struct source_request *request, struct source_failure *failure);
