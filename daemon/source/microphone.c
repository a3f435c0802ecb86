#include "daemon/source/microphone.h"

#include "core/memory.h"
#include "daemon/source/ring.h"
#include "daemon/source/stream.h"
#include "daemon/system/clock.h"

#include <stdlib.h>

static const double device_buffer_s = 0.2;
static const double ring_s = 2;
static const double read_wait_s = 0.1;

struct microphone {
    struct source source;
    struct source_request request;
    struct alsa_choice choice;
    struct stream *stream;
    struct ring *ring;
    double last_audio_s;

    /* The callback's own. */
    uint64_t next_frame;
    bool was_overflowing;
};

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

static bool start(struct microphone *self, struct source_failure *failure)
{
    if (!stream_choose(&self->request, SND_PCM_STREAM_CAPTURE, &self->choice, failure))
        return false;
    self->source.channels = self->choice.channels;
    self->ring = ring_create((size_t)(ring_s * self->source.rate_hz), self->choice.channels,
                             self->choice.format);
    struct stream_request request = {
        .choice = &self->choice,
        .direction = SND_PCM_STREAM_CAPTURE,
        .rate_hz = self->source.rate_hz,
        .latency_s = device_buffer_s,
        .n_periods = (int)lround(1e3 * device_buffer_s / self->request.capture.period_ms),
        .callback = on_audio,
        .user = self};
    self->stream = stream_start(&request, failure);
    return self->stream && alsa_confirm(&self->request, &self->choice, failure);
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
    stream_stop(self->stream);
    self->stream = NULL;
    devices_lock();
    bool is_there = alsa_choose(&self->request, SND_PCM_STREAM_CAPTURE, &self->choice, failure);
    devices_unlock();
    return is_there &&
           source_fail(failure, HEALTH_STALLED, "%.200s delivers no audio", self->choice.name);
}

static void close_microphone(struct source *source)
{
    struct microphone *self = (struct microphone *)source;
    stream_stop(self->stream);
    ring_destroy(self->ring);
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
    devices_lock();
    bool has_started = start(self, failure);
    devices_unlock();
    self->last_audio_s = clock_steady_s(system_clock);
    if (has_started)
        return &self->source;
    close_microphone(&self->source);
    return NULL;
}
