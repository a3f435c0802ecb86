#include "daemon/source/stream.h"

#include "core/memory.h"
#include "daemon/system/clock.h"
#include "daemon/system/worker.h"

#include <dlfcn.h>
#include <pa_linux_alsa.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

static const double max_start_s = 5;

struct stream {
    PaStream *handle;
    char name[TEXT_BYTES];
    snd_pcm_stream_t direction;
    PaStreamCallback *callback;
    void *user;

    sem_t started;
    _Atomic PaError start_result;
    atomic_bool is_abandoned;
    struct stream *next_abandoned;
};

/* Both under devices_lock. PortAudio is never terminated, since that closes every stream. */
static bool portaudio_is_ready;
static struct stream *abandoned;

static void ignore_message(const char *message)
{
    (void)message;
}

/* PortAudio also looks for a JACK server, whose library complains at length if there is none. */
static void silence_jack(const char *setter_name)
{
    void (*setter)(void (*)(const char *));
    *(void **)&setter = dlsym(RTLD_DEFAULT, setter_name);
    if (setter)
        setter(ignore_message);
}

/* An abandoned stream might start after all, when its user has been freed. */
static int pass_on(const void *input, void *output, unsigned long n_frames,
                   const PaStreamCallbackTimeInfo *time, PaStreamCallbackFlags flags, void *user)
{
    struct stream *self = user;
    return self->is_abandoned ? paAbort
                              : self->callback(input, output, n_frames, time, flags, self->user);
}

static PaError open_handle(struct stream *self, const struct stream_request *request)
{
    /* Left to itself it would take the widest format, whether that has the rate or not. */
    static const PaSampleFormat formats[] = {[FORMAT_S16LE] = paInt16,
                                             [FORMAT_S24LE] = paInt24,
                                             [FORMAT_S32LE] = paInt32,
                                             [FORMAT_F32LE] = paFloat32};
    if (!portaudio_is_ready) {
        silence_jack("jack_set_error_function");
        silence_jack("jack_set_info_function");
        PaError result = Pa_Initialize();
        if (result != paNoError)
            return result;
        portaudio_is_ready = true;
    }
    /* By name, since PortAudio's own list of devices never changes after it starts. */
    PaAlsaStreamInfo alsa;
    PaAlsa_InitializeStreamInfo(&alsa);
    alsa.deviceString = self->name;
    PaStreamParameters side = {.device = paUseHostApiSpecificDeviceSpecification,
                               .channelCount = request->choice->channels,
                               .sampleFormat = formats[request->choice->format],
                               .suggestedLatency = request->latency_s,
                               .hostApiSpecificStreamInfo = &alsa};
    PaAlsa_SetNumPeriods(request->n_periods);
    bool plays = request->direction == SND_PCM_STREAM_PLAYBACK;
    PaError result =
        Pa_OpenStream(&self->handle, plays ? NULL : &side, plays ? &side : NULL, request->rate_hz,
                      paFramesPerBufferUnspecified, paNoFlag, pass_on, self);
    if (result == paNoError && plays)
        PaAlsa_EnableRealtimeScheduling(self->handle, true);
    return result;
}

static void *call_start(void *user)
{
    struct stream *self = user;
    self->start_result = Pa_StartStream(self->handle);
    sem_post(&self->started);
    return NULL;
}

/* If the device fails to start, Pa_StartStream never returns, and its stream can never be closed.
 * That is rare, since it has just started for alsa_choose, but it must not hold up other cages. */
static PaError start_handle(struct stream *self)
{
    self->start_result = paTimedOut;
    thread_start_detached("portaudio", call_start, self);
    struct timespec until = timespec_of(clock_steady_s(system_clock) + max_start_s);
    self->is_abandoned = sem_clockwait(&self->started, CLOCK_MONOTONIC, &until) != 0;
    if (self->is_abandoned) {
        self->next_abandoned = abandoned;
        abandoned = self;
    }
    return self->is_abandoned ? paTimedOut : self->start_result;
}

static void destroy(struct stream *self)
{
    worker_allow_wait(0); /* The watchdog must know soon if PortAudio hangs here. */
    if (self->handle) {
        Pa_AbortStream(self->handle); /* Stopping would block for most of a minute after a stall. */
        Pa_CloseStream(self->handle);
    }
    sem_destroy(&self->started);
    free(self);
}

struct stream *stream_start(const struct stream_request *request, struct source_failure *failure)
{
    struct stream *self = NEW(struct stream);
    memcpy(self->name, request->choice->name, sizeof self->name);
    self->direction = request->direction;
    self->callback = request->callback;
    self->user = request->user;
    sem_init(&self->started, 0, 0);
    PaError result = open_handle(self, request);
    result = result == paNoError ? start_handle(self) : result;
    if (result == paNoError)
        return self;
    (void)source_fail(failure, HEALTH_STALLED, "cannot %s %.200s: %s",
                      self->direction == SND_PCM_STREAM_PLAYBACK ? "play on" : "capture from",
                      self->name, Pa_GetErrorText(result));
    if (!self->is_abandoned)
        destroy(self);
    return NULL;
}

double stream_output_latency_s(const struct stream *self)
{
    return Pa_GetStreamInfo(self->handle)->outputLatency;
}

void stream_stop(struct stream *self)
{
    if (!self)
        return;
    devices_lock();
    destroy(self);
    devices_unlock();
}

bool stream_choose(const struct source_request *request, snd_pcm_stream_t direction,
                   struct alsa_choice *choice, struct source_failure *failure)
{
    if (alsa_choose(request, direction, choice, failure))
        return true;
    for (const struct stream *other = abandoned; other; other = other->next_abandoned)
        if (failure->health == HEALTH_BUSY && other->direction == direction &&
            strcmp(other->name, choice->name) == 0)
            return source_fail(
                failure, HEALTH_STALLED,
                "%.200s failed as it was starting, and stays blocked until it is replugged or "
                "squeakd is restarted",
                choice->name);
    return false;
}
