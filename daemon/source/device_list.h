/* The microphones and sound outputs that this computer has. */
#pragma once
#include "daemon/source/source.h"

#include <alsa/asoundlib.h>

struct alsa_device {
    char name[128], description[256];
    int card; /* -1 if it is not a sound card */
    /* Zero if it could not be opened, which `failure` then explains. */
    unsigned min_rate_hz, max_rate_hz, max_channels;
    bool has_250_khz;
    struct source_failure failure;
};

/* The capture or playback devices of all cards, then those that only ALSA's configuration defines.
 * The caller frees them. */
struct alsa_device *alsa_devices(const char *sysfs, snd_pcm_stream_t direction, size_t *count);
