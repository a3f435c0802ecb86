#include "daemon/source/direct.h"

#include "core/memory.h"
#include "daemon/source/alsa.h"
#include "daemon/system/clock.h"

enum {
    WAIT_MS = 10, /* after a stall, all the rest of a wait is lost */
};

struct direct {
    struct source source;
    snd_pcm_t *pcm;
    enum sample_format format;
    uint8_t *bytes;
    uint64_t next_frame;
    double last_audio_s;
};

/* How much was lost is for paced.c to find. */
static int restart(struct direct *self)
{
    self->next_frame++;
    self->last_audio_s = clock_steady_s(system_clock);
    int result = snd_pcm_prepare(self->pcm);
    return result < 0 ? result : snd_pcm_start(self->pcm);
}

static bool read_direct(struct source *source, struct block *block, struct source_failure *failure)
{
    struct direct *self = (struct direct *)source;
    snd_pcm_sframes_t count = snd_pcm_wait(self->pcm, WAIT_MS);
    if (count > 0)
        count = snd_pcm_readi(self->pcm, self->bytes, MAX_BLOCK_FRAMES);
    if (count == -EPIPE || count == -ESTRPIPE)
        count = restart(self);
    if (count < 0 && count != -EAGAIN)
        return source_fail(failure, HEALTH_UNPLUGGED, "the device has gone: %s",
                           snd_strerror((int)count));
    block->n_frames = count > 0 ? (size_t)count : 0;
    if (!block->n_frames)
        return clock_steady_s(system_clock) - self->last_audio_s < MAX_DEVICE_SILENCE_S ||
               source_fail(failure, HEALTH_STALLED, "the device delivers no audio");

    samples_decode(self->format, self->bytes, block->n_frames * (size_t)source->channels,
                   block->samples);
    block->first_frame = self->next_frame;
    block->backlog_s = fmax(0, (double)snd_pcm_avail_update(self->pcm)) / source->rate_hz;
    self->last_audio_s = clock_steady_s(system_clock);
    block->arrival_s = self->last_audio_s - block->backlog_s;
    self->next_frame += block->n_frames;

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

static bool start(struct direct *self, const struct source_request *request,
                  struct source_failure *failure)
{
    struct alsa_choice choice;
    if (!alsa_choose(request, SND_PCM_STREAM_CAPTURE, &choice, failure))
        return false;
    self->source.channels = choice.channels;
    self->format = choice.format;
    self->bytes = NEW_ARRAY(uint8_t, (size_t)choice.channels * MAX_BLOCK_FRAMES * sizeof(float));
    int result = snd_pcm_open(&self->pcm, choice.name, SND_PCM_STREAM_CAPTURE,
                              SND_PCM_NONBLOCK | SND_PCM_NO_AUTO_RESAMPLE);
    if (result < 0)
        return source_fail(failure, HEALTH_STALLED, "cannot open %.200s again: %s", choice.name,
                           snd_strerror(result));
    return alsa_start(self->pcm, request, &choice, failure) &&
           alsa_confirm(request, &choice, failure);
}

struct source *direct_open(const struct source_request *request, struct source_failure *failure)
{
    struct direct *self = NEW(struct direct);
    self->source = (struct source){
        .rate_hz = (uint32_t)request->source.rate_hz, .read = read_direct, .close = close_direct};
    devices_lock();
    bool has_started = start(self, request, failure);
    devices_unlock();
    self->last_audio_s = clock_steady_s(system_clock);
    if (has_started)
        return &self->source;
    close_direct(&self->source);
    return NULL;
}
