/* Asks alsa-lib what PortAudio cannot tell: which device a cage means, and how it can be started.
 */
#pragma once
#include "daemon/source/source.h"

#include <alsa/asoundlib.h>

/* After this long without audio a device counts as lost. */
#define MAX_DEVICE_SILENCE_S 0.7

struct alsa_choice {
    char name[TEXT_BYTES];
    int channels;
    enum sample_format format; /* the widest that it could start with at the rate */
};

/* Held from choosing a device until it has started, so that no other takes its share of a USB bus
 * meanwhile; and for all of PortAudio, which is not thread-safe. Running devices never need it. */
void devices_lock(void);
void devices_unlock(void);

/* Finds the device that a cage or an output names, checks that it has the rate and channels
 * natively, and starts it for a moment. A device that plays is given silence. */
bool alsa_choose(const struct source_request *request, snd_pcm_stream_t direction,
                 struct alsa_choice *choice, struct source_failure *failure);

/* Sets an open device up as chosen, and starts it. */
bool alsa_start(snd_pcm_t *pcm, const struct source_request *request,
                const struct alsa_choice *choice, struct source_failure *failure);

/* Once the device is open, and so keeps its card number: whether that is still the cage's. */
bool alsa_confirm(const struct source_request *request, const struct alsa_choice *choice,
                  struct source_failure *failure);
