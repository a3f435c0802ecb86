/* A sound card's output. Its stream never stops, and plays silence between firings. */
#include "core/memory.h"
#include "daemon/output/driver.h"
#include "daemon/source/stream.h"
#include "daemon/system/clock.h"

#include <math.h>
#include <stdatomic.h>

enum {
    /* The buffer is refilled when one of these is empty. More would cost wake-ups, and fewer would
     * leave less time to spare and make the delay vary more. */
    N_PERIODS = 4,
};
static const double look_s = 0.1;
/* PortAudio reports neither an unplug nor a stall: the callbacks just stop. */
static const double max_quiet_s = 0.25;
/* A USB device takes its frames in bursts of a few milliseconds. */
static const double burst_s = 0.004;
static const double dry_fault_s = 5; /* The output is unwell for this long after a broken sound. */

struct speaker {
    struct device_request request;
    struct alsa_choice choice;
    struct stream *stream;
    uint32_t rate_hz;
    double buffer_s;
    _Atomic double latency_s;
    _Atomic double called_s, broken_s; /* These are the latest callback and broken sound. */
    atomic_bool is_closing;

    /* The thread that fires owns these in PHASE_OFF, and the callback in the other phases. */
    _Atomic enum phase phase;
    _Atomic enum delivery delivery;
    _Atomic double began_s;
    double fired_s, latest_s;

    /* These are the callback's own. They count the stream's frames, except for `position`. */
    int64_t n_written, first_frame, end_frame;
    size_t position; /* It is the stimulus's next frame. */
};

static void announce(struct speaker *self, enum delivery delivery, enum phase phase)
{
    self->delivery = delivery;
    self->phase = phase;
    worker_wake(self->request.keeper);
}

/* `sounds_s` is when the frames that are written now will sound. */
static void begin(struct speaker *self, double sounds_s)
{
    if (sounds_s > self->fired_s + self->buffer_s + MAX_START_LAG_S) {
        self->broken_s = self->called_s;
        announce(self, DELIVERY_FAILED, PHASE_OFF);
    } else if (sounds_s > self->latest_s) {
        announce(self, DELIVERY_TOO_LATE, PHASE_OFF);
    } else {
        self->began_s = sounds_s;
        self->first_frame = self->end_frame = self->n_written;
        self->position = 0;
        self->phase = PHASE_ON;
    }
}

/* A sound that has begun goes on from where it should be by now, so that it ends on time. A pulse
 * ends, since a second edge would count as a second pulse. */
static void resume_after_gap(struct speaker *self, double sounds_s)
{
    self->broken_s = self->called_s;
    if (self->delivery == DELIVERY_PENDING)
        announce(self, DELIVERY_FAILED, PHASE_OFF);
    else if (self->request.config->kind == OUTPUT_PULSE)
        announce(self, DELIVERY_DELIVERED, PHASE_OFF);
    else
        self->position =
            (size_t)fmax((double)self->position, (sounds_s - self->began_s) * self->rate_hz);
}

static void play(struct speaker *self, uint8_t *frames, size_t n_frames, double waiting_s)
{
    struct stimulus *stimulus = self->request.stimulus;
    size_t width = sample_bytes(self->choice.format);
    uint8_t *at = frames + width * (size_t)(self->request.config->channel - 1);
    for (size_t i = 0; i < n_frames && self->position < stimulus_n_frames(stimulus); i++) {
        sample_encode(self->choice.format, stimulus_sample(stimulus, self->position++), at);
        at += width * (size_t)self->choice.channels;
        self->end_frame = self->n_written + (int64_t)i + 1;
    }
    int64_t n_played = self->n_written - llround(fmax(waiting_s, self->latency_s) * self->rate_hz);
    if (n_played >= self->end_frame)
        announce(self, DELIVERY_DELIVERED, PHASE_OFF);
    else if (n_played > self->first_frame && self->delivery == DELIVERY_PENDING)
        announce(self, DELIVERY_DELIVERED, PHASE_ON);
}

static int on_room(const void *input, void *output, unsigned long n_frames,
                   const PaStreamCallbackTimeInfo *time, PaStreamCallbackFlags flags, void *user)
{
    (void)input;
    struct speaker *self = user;
    double now_s = clock_steady_s(system_clock);
    /* PortAudio sets its flag by comparing two clocks that need not be the same. */
    bool ran_dry = (flags & paOutputUnderflow) || now_s - self->called_s > self->buffer_s + burst_s;
    self->called_s = now_s;
    double waiting_s = fmax(0, time->outputBufferDacTime - time->currentTime);
    memset(output, 0, n_frames * (size_t)self->choice.channels * sample_bytes(self->choice.format));
    if (self->is_closing)
        return paContinue;
    if (self->phase == PHASE_ON && ran_dry)
        resume_after_gap(self, now_s + waiting_s);
    if (self->phase == PHASE_ASKED)
        begin(self, now_s + waiting_s);
    if (self->phase == PHASE_ON)
        play(self, output, n_frames, waiting_s);
    self->n_written += (int64_t)n_frames;
    return paContinue;
}

/* The caller holds devices_lock. */
static bool choose(const struct device_request *request, struct alsa_choice *choice,
                   struct source_failure *failure)
{
    uint32_t rate_hz = stimulus_rate_hz(request->stimulus);
    if (rate_hz > MAX_STREAM_RATE_HZ)
        return source_fail(failure, HEALTH_REFUSED,
                           "the sound has %u Hz, and at most %d can be played", rate_hz,
                           MAX_STREAM_RATE_HZ);
    struct source_request wanted = {.source = {.kind = SOURCE_DEVICE, .rate_hz = (int)rate_hz},
                                    .min_channels = request->config->channel,
                                    .capture.period_ms = request->config->buffer_ms / N_PERIODS};
    memcpy(wanted.source.name, request->config->device, sizeof wanted.source.name);
    snprintf(wanted.capture.sysfs, sizeof wanted.capture.sysfs, "%s", request->sysfs);
    return stream_choose(&wanted, SND_PCM_STREAM_PLAYBACK, choice, failure);
}

static bool check_speaker(const struct device_request *request, struct source_failure *failure)
{
    devices_lock();
    bool is_usable = choose(request, &(struct alsa_choice){0}, failure);
    devices_unlock();
    return is_usable;
}

static bool start(struct speaker *self, struct source_failure *failure)
{
    struct stream_request request = {.choice = &self->choice,
                                     .direction = SND_PCM_STREAM_PLAYBACK,
                                     .rate_hz = self->rate_hz,
                                     .latency_s = self->buffer_s * (N_PERIODS - 1) / N_PERIODS,
                                     .n_periods = N_PERIODS - 1,
                                     .callback = on_room,
                                     .user = self};
    if (!choose(&self->request, &self->choice, failure) ||
        !(self->stream = stream_start(&request, failure)))
        return false;
    self->latency_s = stream_output_latency_s(self->stream);
    /* Twice the latency is the most that the whole buffer can be. */
    return self->latency_s <= self->buffer_s ||
           source_fail(failure, HEALTH_REFUSED,
                       "%.200s cannot have so small a buffer; set buffer_ms to %g",
                       self->choice.name, ceil(2e3 * self->latency_s));
}

static bool await_callback(const struct speaker *self, struct source_failure *failure)
{
    double until_s = clock_steady_s(system_clock) + self->buffer_s + max_quiet_s;
    while (isinf(self->called_s) && clock_steady_s(system_clock) < until_s)
        thread_sleep(0.001);
    return !isinf(self->called_s) ||
           source_fail(failure, HEALTH_STALLED, "%.200s takes no audio", self->choice.name);
}

static void close_speaker(void *device)
{
    struct speaker *self = device;
    self->is_closing = true; /* Stopping may have to wait for another device to open. */
    stream_stop(self->stream);
    free(self);
}

static void *open_speaker(const struct device_request *request, struct source_failure *failure)
{
    struct speaker *self = NEW(struct speaker);
    self->request = *request;
    self->rate_hz = stimulus_rate_hz(request->stimulus);
    self->buffer_s = request->config->buffer_ms / 1e3;
    self->called_s = self->broken_s = -INFINITY;
    devices_lock();
    bool has_started = start(self, failure);
    devices_unlock();
    if (has_started && await_callback(self, failure))
        return self;
    close_speaker(self);
    return NULL;
}

static void fire_speaker(void *device, double latest_s)
{
    struct speaker *self = device;
    self->delivery = DELIVERY_PENDING;
    self->fired_s = clock_steady_s(system_clock);
    self->latest_s = latest_s;
    self->phase = PHASE_ASKED;
}

static void tend_speaker(void *device, struct device_report *report)
{
    struct speaker *self = device;
    /* The callback sets these in the opposite order. */
    report->is_over = self->phase == PHASE_OFF;
    report->delivery = self->delivery;
    report->began_s = self->began_s;
    report->rest_s = look_s;
    double now_s = clock_steady_s(system_clock);
    report->is_lost = now_s - self->called_s > self->buffer_s + max_quiet_s;
    if (report->is_lost)
        error_write(&report->fault, "%.200s takes no audio", self->choice.name);
    else if (now_s - self->broken_s < dry_fault_s)
        error_write(&report->fault, "%.200s ran dry during a sound; raise buffer_ms from %g",
                    self->choice.name, self->request.config->buffer_ms);
}

const struct driver speaker_driver = {.check = check_speaker,
                                      .open = open_speaker,
                                      .fire = fire_speaker,
                                      .tend = tend_speaker,
                                      .close = close_speaker};
