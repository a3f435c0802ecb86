#include "daemon/source/microphone.h"

#include "core/memory.h"
#include "daemon/source/alsa.h"
#include "daemon/source/ring.h"
#include "daemon/system/clock.h"

#include <dlfcn.h>
#include <pa_linux_alsa.h>
#include <portaudio.h>
#include <pthread.h>
#include <stdlib.h>

static const double device_buffer_s = 0.2;
static const double ring_s = 2;
static const double read_wait_s = 0.1;

struct microphone {
    struct source source;
    struct source_request request;
    PaStream *stream;
    struct ring *ring;
    double heard_s;

    /* The callback's own. */
    uint64_t next_frame;
    double next_capture_s; /* on the device's clock */
    bool was_overflowing;
};

/* PortAudio is not thread-safe. It is never terminated, since that closes every stream. */
static pthread_mutex_t portaudio_lock = PTHREAD_MUTEX_INITIALIZER;
static bool portaudio_is_ready;

static int on_audio(const void *input, void *output, unsigned long n_frames,
                    const PaStreamCallbackTimeInfo *time, PaStreamCallbackFlags flags, void *user)
{
    (void)output;
    struct microphone *self = user;
    double rate_hz = self->source.rate_hz;
    double now_s = clock_steady_s(system_clock);
    /* The flag can repeat for one overrun, while the capture time jumps once, by what was lost. */
    bool is_overflowing = flags & paInputOverflow;
    double lost_s = time->inputBufferAdcTime - self->next_capture_s;
    bool has_lost =
        is_overflowing && self->next_frame && (!self->was_overflowing || lost_s > 0.002);
    double capture_s = has_lost || !self->next_frame
                           ? time->inputBufferAdcTime
                           : capture_time_s(self->next_capture_s, time->inputBufferAdcTime);
    if (has_lost)
        self->next_frame += (uint64_t)fmax(1, round(lost_s * rate_hz));
    self->was_overflowing = is_overflowing;
    self->next_capture_s = capture_s + (double)n_frames / rate_hz;

    ring_write(self->ring, input, n_frames, self->next_frame, now_s);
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

static PaError start_stream(struct microphone *self, const char *name)
{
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
    alsa.deviceString = name;
    PaStreamParameters input = {.device = paUseHostApiSpecificDeviceSpecification,
                                .channelCount = self->source.channels,
                                .sampleFormat = paFloat32,
                                .suggestedLatency = device_buffer_s,
                                .hostApiSpecificStreamInfo = &alsa};
    PaAlsa_SetNumPeriods((int)lround(1e3 * device_buffer_s / self->request.capture.period_ms));
    PaError result = Pa_OpenStream(&self->stream, &input, NULL, self->source.rate_hz,
                                   paFramesPerBufferUnspecified, paNoFlag, on_audio, self);
    return result == paNoError ? Pa_StartStream(self->stream) : result;
}

static void stop_stream(struct microphone *self)
{
    pthread_mutex_lock(&portaudio_lock);
    if (self->stream) {
        Pa_AbortStream(self->stream); /* stopping would block for most of a minute after a stall */
        Pa_CloseStream(self->stream);
        self->stream = NULL;
    }
    pthread_mutex_unlock(&portaudio_lock);
}

/* Under the lock, since PortAudio briefly opens every device when it starts. */
static bool choose(struct microphone *self, struct alsa_choice *choice,
                   struct source_failure *failure)
{
    pthread_mutex_lock(&portaudio_lock);
    bool chosen = alsa_choose(&self->request, choice, failure);
    pthread_mutex_unlock(&portaudio_lock);
    return chosen;
}

static bool read_microphone(struct source *source, struct block *block,
                            struct source_failure *failure)
{
    struct microphone *self = (struct microphone *)source;
    block->backlog_s = (double)ring_read(self->ring, block, read_wait_s) / source->rate_hz;
    if (block->n_frames)
        self->heard_s = clock_steady_s(system_clock);
    if (block->n_frames || clock_steady_s(system_clock) - self->heard_s < MAX_DEVICE_SILENCE_S)
        return true;
    /* PortAudio does not report an unplug: the callbacks just stop, and its thread spins. */
    stop_stream(self);
    struct alsa_choice choice;
    return choose(self, &choice, failure) &&
           source_fail(failure, HEALTH_STALLED, "%.200s delivers no audio", choice.name);
}

static void close_microphone(struct source *source)
{
    struct microphone *self = (struct microphone *)source;
    stop_stream(self);
    ring_destroy(self->ring);
    free(self);
}

static bool start(struct microphone *self, struct source_failure *failure)
{
    struct alsa_choice choice;
    if (!choose(self, &choice, failure))
        return false;
    self->source.channels = choice.channels;
    self->ring = ring_create((size_t)(ring_s * self->source.rate_hz), choice.channels);
    pthread_mutex_lock(&portaudio_lock);
    PaError result = start_stream(self, choice.name);
    pthread_mutex_unlock(&portaudio_lock);
    self->heard_s = clock_steady_s(system_clock);
    if (result != paNoError)
        return source_fail(failure, HEALTH_REFUSED, "cannot capture from %.200s: %s", choice.name,
                           Pa_GetErrorText(result));
    return alsa_confirm(&self->request, &choice, failure);
}

struct source *microphone_open(const struct source_request *request, struct source_failure *failure)
{
    struct microphone *self = NEW(struct microphone);
    self->source = (struct source){.rate_hz = (uint32_t)request->source.rate_hz,
                                   .channels = 0,
                                   .read = read_microphone,
                                   .close = close_microphone};
    self->request = *request;
    if (start(self, failure))
        return &self->source;
    close_microphone(&self->source);
    return NULL;
}
