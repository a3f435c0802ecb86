/* A PortAudio stream on an ALSA device, guarded against the ways in which PortAudio hangs. */
#pragma once
#include "daemon/source/alsa.h"

#include <portaudio.h>

/* PortAudio 19.6 refuses any higher rate. */
#define MAX_STREAM_RATE_HZ 384000

struct stream;

struct stream_request {
    const struct alsa_choice *choice;
    snd_pcm_stream_t direction;
    uint32_t rate_hz;
    /* The device's buffer has this many periods in this time, and one period more. */
    double latency_s;
    int n_periods;
    PaStreamCallback *callback;
    void *user;
};

/* Opens and starts it. The caller holds devices_lock. After a failure, which returns NULL, the
 * callback does nothing. Playback gets real-time priority if the process may have that. */
struct stream *stream_start(const struct stream_request *request, struct source_failure *failure);

/* Returns the latency that the device really gave to playback. */
double stream_output_latency_s(const struct stream *stream);

/* Takes devices_lock itself, and accepts NULL. */
void stream_stop(struct stream *stream);

/* As alsa_choose, but it knows of a device that is busy with a stream that never started. The
 * caller holds devices_lock. */
bool stream_choose(const struct source_request *request, snd_pcm_stream_t direction,
                   struct alsa_choice *choice, struct source_failure *failure);
