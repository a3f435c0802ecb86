/* Asks alsa-lib what PortAudio cannot tell: what a device does without conversion. */
#pragma once
#include "daemon/source/source.h"

struct alsa_choice {
    char name[TEXT_BYTES];
    int channels;
};

/* Finds the device that a cage names, and checks that it has the rate and channels natively. */
bool alsa_choose(const struct source_request *request, struct alsa_choice *choice,
                 struct source_failure *failure);

/* Once the device is open, and so keeps its card number: whether that is still the cage's. */
bool alsa_confirm(const struct source_request *request, const struct alsa_choice *choice,
                  struct source_failure *failure);

struct alsa_device {
    char name[128], description[256];
    int card; /* -1 if it is not a sound card */
    /* Zero if it could not be opened, which `failure` then explains. */
    unsigned min_rate_hz, max_rate_hz, max_channels;
    bool has_250_khz;
    struct source_failure failure;
};

/* The capture devices of all cards, then those that only ALSA's configuration defines. The caller
 * frees them. */
struct alsa_device *alsa_devices(size_t *count);

/* Stops alsa-lib printing to standard error. */
void alsa_silence(void);

/* After this long without audio a device counts as lost. */
#define MAX_DEVICE_SILENCE_S 0.7

/* When a frame was captured, from when it was due and what the device says. A device's stamps can
 * be late but not early, so a later one moves the time only as fast as clocks drift. */
static inline double capture_time_s(double due_s, double stamped_s)
{
    return fmin(stamped_s, due_s + 2e-5);
}
