#include "daemon/source/microphone.h"

#include "core/memory.h"
#include "daemon/source/alsa.h"
#include "daemon/source/ring.h"
#include "daemon/system/clock.h"
#include "daemon/system/worker.h"

#include <dlfcn.h>
#include <pa_linux_alsa.h>
#include <portaudio.h>
#include <semaphore.h>
#include <stdlib.h>

static const double device_buffer_s = 0.2;
static const double ring_s = 2;
static const double read_wait_s = 0.1;
static const double max_start_s = 5;

struct microphone {
    struct source source;
    struct source_request request;
    struct alsa_choice choice;
    PaStream *stream;
    struct ring *ring;
    double last_audio_s;

    sem_t started;
    _Atomic PaError start_result;
    bool is_abandoned;
    struct microphone *next_abandoned;

    /* The callback's own. */
    uint64_t next_frame;
    bool was_overflowing;
};

/* Both under devices_lock. PortAudio is never terminated, since that closes every stream. */
static bool portaudio_is_ready;
static struct microphone *abandoned;

static int on_audio(const void *input, void *output, unsigned long n_frames,
                    const PaStreamCallbackTimeInfo *time, PaStreamCallbackFlags flags, void *user)
{
    (void)output;
    (void)time;
    struct microphone *self = user;
    /* The flag can repeat for one overrun. How much was lost is for paced.c to find. */
    bool is_overflowing = flags & paInputOverflow;
    self->next_frame += is_overflowing && !self->was_overflowing && self->next_frame;
    self->was_overflowing = is_overflowing;
    ring_write(self->ring, input, n_frames, self->next_frame, clock_steady_s(system_clock));
    self->next_frame += n_frames;
    return paContinue;
}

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

static PaError open_stream(struct microphone *self)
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
    alsa.deviceString = self->choice.name;
    PaStreamParameters input = {.device = paUseHostApiSpecificDeviceSpecification,
                                .channelCount = self->source.channels,
                                .sampleFormat = formats[self->choice.format],
                                .suggestedLatency = device_buffer_s,
                                .hostApiSpecificStreamInfo = &alsa};
    PaAlsa_SetNumPeriods((int)lround(1e3 * device_buffer_s / self->request.capture.period_ms));
    return Pa_OpenStream(&self->stream, &input, NULL, self->source.rate_hz,
                         paFramesPerBufferUnspecified, paNoFlag, on_audio, self);
}

static void *call_start(void *user)
{
    struct microphone *self = user;
    self->start_result = Pa_StartStream(self->stream);
    sem_post(&self->started);
    return NULL;
}

/* If the device fails to start, Pa_StartStream never returns, and its stream can never be closed.
 * That is rare, since it has just started for alsa_choose, but it must not hold up other cages. */
static PaError start_stream(struct microphone *self)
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

static bool is_held_by_abandoned(const char *name)
{
    const struct microphone *other = abandoned;
    while (other && strcmp(other->choice.name, name) != 0)
        other = other->next_abandoned;
    return other;
}

static bool start(struct microphone *self, struct source_failure *failure)
{
    const char *name = self->choice.name;
    if (!alsa_choose(&self->request, &self->choice, failure))
        return failure->health == HEALTH_BUSY && is_held_by_abandoned(name) &&
               source_fail(
                   failure, HEALTH_STALLED,
                   "%.200s failed as it was starting, and stays blocked until it is replugged or "
                   "squeakd is restarted",
                   name);
    self->source.channels = self->choice.channels;
    self->ring = ring_create((size_t)(ring_s * self->source.rate_hz), self->choice.channels,
                             self->choice.format);
    PaError result = open_stream(self);
    result = result == paNoError ? start_stream(self) : result;
    if (result != paNoError)
        return source_fail(failure, HEALTH_STALLED, "cannot capture from %.200s: %s", name,
                           Pa_GetErrorText(result));
    return alsa_confirm(&self->request, &self->choice, failure);
}

static void stop_stream(struct microphone *self)
{
    if (!self->stream)
        return;
    devices_lock();
    worker_allow_wait(0);         /* the watchdog must know soon if PortAudio hangs here */
    Pa_AbortStream(self->stream); /* stopping would block for most of a minute after a stall */
    Pa_CloseStream(self->stream);
    self->stream = NULL;
    devices_unlock();
}

static bool read_microphone(struct source *source, struct block *block,
                            struct source_failure *failure)
{
    struct microphone *self = (struct microphone *)source;
    block->backlog_s = (double)ring_read(self->ring, block, read_wait_s) / source->rate_hz;
    if (block->n_frames)
        self->last_audio_s = clock_steady_s(system_clock);
    if (block->n_frames || clock_steady_s(system_clock) - self->last_audio_s < MAX_DEVICE_SILENCE_S)
        return true;
    /* PortAudio does not report an unplug: the callbacks just stop, and its thread spins. */
    stop_stream(self);
    devices_lock();
    bool is_there = alsa_choose(&self->request, &self->choice, failure);
    devices_unlock();
    return is_there &&
           source_fail(failure, HEALTH_STALLED, "%.200s delivers no audio", self->choice.name);
}

static void close_microphone(struct source *source)
{
    struct microphone *self = (struct microphone *)source;
    if (self->is_abandoned)
        return;
    stop_stream(self);
    ring_destroy(self->ring);
    sem_destroy(&self->started);
    free(self);
}

struct source *microphone_open(const struct source_request *request, struct source_failure *failure)
{
    struct microphone *self = NEW(struct microphone);
    self->source = (struct source){.rate_hz = (uint32_t)request->source.rate_hz,
                                   .channels = 0,
                                   .read = read_microphone,
                                   .close = close_microphone};
    self->request = *request;
    sem_init(&self->started, 0, 0);
    devices_lock();
    bool has_started = start(self, failure);
    devices_unlock();
    self->last_audio_s = clock_steady_s(system_clock);
    if (has_started)
        return &self->source;
    close_microphone(&self->source);
    return NULL;
}
