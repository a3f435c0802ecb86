#include "daemon/source/direct.h"

#include "core/memory.h"
#include "daemon/source/alsa.h"
#include "daemon/system/clock.h"

#include <alsa/asoundlib.h>

enum {
    WAIT_MS = 10,       /* after a stall, all the rest of a wait is lost */
    BUFFER_US = 300000, /* there is no ring behind it, so this is all the slack there is */
};

/* The widest first. */
static const struct {
    snd_pcm_format_t alsa;
    enum sample_format own;
} formats[] = {{SND_PCM_FORMAT_FLOAT_LE, FORMAT_F32LE},
               {SND_PCM_FORMAT_S32_LE, FORMAT_S32LE},
               {SND_PCM_FORMAT_S24_3LE, FORMAT_S24LE},
               {SND_PCM_FORMAT_S16_LE, FORMAT_S16LE}};

struct direct {
    struct source source;
    snd_pcm_t *pcm;
    enum sample_format format;
    uint8_t *bytes;
    uint64_t next_frame;
    double heard_s;
    double next_capture_s; /* of next_frame, on the steady clock */
};

static int start(struct direct *self)
{
    int result = snd_pcm_prepare(self->pcm);
    double now_s = clock_steady_s(system_clock);
    if (self->next_frame)
        self->next_frame +=
            (uint64_t)fmax(1, (now_s - self->next_capture_s) * self->source.rate_hz);
    self->next_capture_s = self->heard_s = now_s;
    return result < 0 ? result : snd_pcm_start(self->pcm);
}

static bool read_direct(struct source *source, struct block *block, struct source_failure *failure)
{
    struct direct *self = (struct direct *)source;
    snd_pcm_sframes_t count = snd_pcm_wait(self->pcm, WAIT_MS);
    if (count > 0)
        count = snd_pcm_readi(self->pcm, self->bytes, MAX_BLOCK_FRAMES);
    if (count == -EPIPE || count == -ESTRPIPE)
        count = start(self);
    if (count < 0 && count != -EAGAIN)
        return source_fail(failure, HEALTH_UNPLUGGED, "the device has gone: %s",
                           snd_strerror((int)count));
    block->n_frames = count > 0 ? (size_t)count : 0;
    if (!block->n_frames)
        return clock_steady_s(system_clock) - self->heard_s < MAX_DEVICE_SILENCE_S ||
               source_fail(failure, HEALTH_STALLED, "the device delivers no audio");

    samples_decode(self->format, self->bytes, block->n_frames * (size_t)source->channels,
                   block->samples);
    block->first_frame = self->next_frame;
    block->backlog_s = fmax(0, (double)snd_pcm_avail_update(self->pcm)) / source->rate_hz;
    self->heard_s = clock_steady_s(system_clock);
    block->arrival_s = self->heard_s - block->backlog_s;
    self->next_frame += block->n_frames;
    self->next_capture_s =
        capture_time_s(self->next_capture_s + (double)count / source->rate_hz, block->arrival_s);
    return true;
}

static void close_direct(struct source *source)
{
    struct direct *self = (struct direct *)source;
    if (self->pcm)
        snd_pcm_close(self->pcm);
    free(self->bytes);
    free(self);
}

static int configure(struct direct *self, double period_ms)
{
    snd_pcm_t *pcm = self->pcm;
    snd_pcm_hw_params_t *params;
    if (snd_pcm_hw_params_malloc(&params) < 0)
        abort();
    snd_pcm_hw_params_any(pcm, params);
    size_t format = 0;
    while (format + 1 < COUNT_OF(formats) &&
           snd_pcm_hw_params_test_format(pcm, params, formats[format].alsa) < 0)
        format++;
    self->format = formats[format].own;
    unsigned period_us = (unsigned)(1e3 * period_ms);
    unsigned buffer_us = BUFFER_US;
    bool is_set =
        snd_pcm_hw_params_set_access(pcm, params, SND_PCM_ACCESS_RW_INTERLEAVED) == 0 &&
        snd_pcm_hw_params_set_format(pcm, params, formats[format].alsa) == 0 &&
        snd_pcm_hw_params_set_channels(pcm, params, (unsigned)self->source.channels) == 0 &&
        snd_pcm_hw_params_set_rate(pcm, params, self->source.rate_hz, 0) == 0 &&
        snd_pcm_hw_params_set_period_time_near(pcm, params, &period_us, NULL) == 0 &&
        snd_pcm_hw_params_set_buffer_time_near(pcm, params, &buffer_us, NULL) == 0;
    int result = is_set ? snd_pcm_hw_params(pcm, params) : -EINVAL;
    snd_pcm_hw_params_free(params);
    return result < 0 ? result : start(self);
}

struct source *direct_open(const struct source_request *request, struct source_failure *failure)
{
    struct alsa_choice choice;
    if (!alsa_choose(request, &choice, failure))
        return NULL;
    struct direct *self = NEW(struct direct);
    self->source = (struct source){.rate_hz = (uint32_t)request->source.rate_hz,
                                   .channels = choice.channels,
                                   .read = read_direct,
                                   .close = close_direct};
    self->bytes = NEW_ARRAY(uint8_t, (size_t)choice.channels * MAX_BLOCK_FRAMES * sizeof(float));
    int result = snd_pcm_open(&self->pcm, choice.name, SND_PCM_STREAM_CAPTURE,
                              SND_PCM_NONBLOCK | SND_PCM_NO_AUTO_RESAMPLE);
    if (result == 0)
        result = configure(self, request->capture.period_ms);
    if (result == 0 && alsa_confirm(request, &choice, failure))
        return &self->source;
    if (result != 0)
        (void)source_fail(failure, HEALTH_REFUSED, "cannot capture from %.200s: %s", choice.name,
                          snd_strerror(result));
    close_direct(&self->source);
    return NULL;
}
