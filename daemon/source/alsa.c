#include "daemon/source/alsa.h"

#include "core/memory.h"
#include "daemon/source/probe.h"
#include "daemon/source/usb.h"
#include "daemon/system/worker.h"

#include <pthread.h>

enum {
    BUFFER_US = 300000,
};
/* The kernel gives up on a USB device that does not answer, but takes 5 s for each question. */
static const double max_opening_s = 60;

/* The widest first. */
static const enum sample_format formats[] = {FORMAT_F32LE, FORMAT_S32LE, FORMAT_S24LE,
                                             FORMAT_S16LE};
static const snd_pcm_format_t alsa_formats[] = {[FORMAT_F32LE] = SND_PCM_FORMAT_FLOAT_LE,
                                                [FORMAT_S32LE] = SND_PCM_FORMAT_S32_LE,
                                                [FORMAT_S24LE] = SND_PCM_FORMAT_S24_3LE,
                                                [FORMAT_S16LE] = SND_PCM_FORMAT_S16_LE};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void devices_lock(void)
{
    worker_allow_wait(max_opening_s);
    pthread_mutex_lock(&lock);
}

void devices_unlock(void)
{
    pthread_mutex_unlock(&lock);
    worker_allow_wait(0);
}

static bool check_native(const struct probe *probe, const struct source_request *request,
                         struct alsa_choice *choice, struct source_failure *failure)
{
    unsigned rate_hz = (unsigned)request->source.rate_hz;
    unsigned max;
    bool plays = snd_pcm_stream(probe->pcm) == SND_PCM_STREAM_PLAYBACK;
    if ((plays || rate_hz > 48000) && probe_is_sound_server(probe))
        return source_fail(failure, HEALTH_REFUSED,
                           "%.200s is a sound server, which would resample unseen; name the "
                           "hardware, as \"squeakd devices\" lists it",
                           choice->name);
    if (snd_pcm_hw_params_set_rate(probe->pcm, probe->params, rate_hz, 0) < 0) {
        unsigned min;
        snd_pcm_hw_params_get_rate_min(probe->params, &min, NULL);
        snd_pcm_hw_params_get_rate_max(probe->params, &max, NULL);
        if (plays)
            return source_fail(
                failure, HEALTH_REFUSED,
                "%.200s cannot play %u Hz natively (its rates run from %u to %u Hz), "
                "and resampling would change the sound; set rate_hz, give a file at "
                "one of its rates, or name another device",
                choice->name, rate_hz, min, max);
        return source_fail(failure, HEALTH_REFUSED,
                           "%.200s cannot deliver %u Hz natively (its rates run from %u to %u Hz), "
                           "and resampled audio would miss calls; set rate_hz, or name another "
                           "device",
                           choice->name, rate_hz, min, max);
    }
    snd_pcm_hw_params_get_channels_max(probe->params, &max);
    for (choice->channels = request->min_channels; (unsigned)choice->channels <= max;
         choice->channels++)
        if (snd_pcm_hw_params_set_channels(probe->pcm, probe->params, (unsigned)choice->channels) ==
            0)
            return true;
    return source_fail(failure, HEALTH_REFUSED, "%.200s has no channel %d: it has %u", choice->name,
                       request->min_channels, max);
}

static bool find_on_usb(const struct source_request *request, char *name,
                        struct source_failure *failure)
{
    bool by_port = request->source.kind == SOURCE_USB_PORT;
    const char *wanted = request->source.name;
    int n_found = 0;
    for (int card = 0; card < MAX_CARDS; card++) {
        struct usb_identity identity;
        if (usb_identify(request->capture.sysfs, card, &identity) &&
            strcmp(by_port ? identity.port : identity.serial, wanted) == 0 && !n_found++)
            snprintf(name, TEXT_BYTES, "hw:CARD=%d,DEV=0", card);
    }
    if (n_found > 1)
        return source_fail(failure, HEALTH_REFUSED,
                           "%d microphones have the serial number %.200s; use usb_port", n_found,
                           wanted);
    return n_found || source_fail(failure, HEALTH_UNPLUGGED, "no microphone %s %.200s",
                                  by_port ? "in USB port" : "has the serial number", wanted);
}

static int set_up(snd_pcm_t *pcm, const struct source_request *request,
                  const struct alsa_choice *choice)
{
    snd_pcm_hw_params_t *params;
    snd_pcm_hw_params_alloca(&params);
    snd_pcm_hw_params_any(pcm, params);
    /* PortAudio can do without this. */
    snd_pcm_hw_params_set_access(pcm, params, SND_PCM_ACCESS_RW_INTERLEAVED);
    unsigned period_us = (unsigned)(1e3 * request->capture.period_ms);
    unsigned buffer_us = BUFFER_US;
    bool is_set =
        snd_pcm_hw_params_set_rate(pcm, params, (unsigned)request->source.rate_hz, 0) == 0 &&
        snd_pcm_hw_params_set_channels(pcm, params, (unsigned)choice->channels) == 0 &&
        snd_pcm_hw_params_set_format(pcm, params, alsa_formats[choice->format]) == 0 &&
        snd_pcm_hw_params_set_period_time_near(pcm, params, &period_us, NULL) == 0 &&
        snd_pcm_hw_params_set_buffer_time_near(pcm, params, &buffer_us, NULL) == 0;
    return is_set ? snd_pcm_hw_params(pcm, params) : -EINVAL;
}

/* Playback cannot start with an empty buffer, and starts by itself at the first write. */
static int start_pcm(snd_pcm_t *pcm)
{
    if (snd_pcm_stream(pcm) == SND_PCM_STREAM_CAPTURE)
        return snd_pcm_start(pcm);
    snd_pcm_sframes_t n_frames = snd_pcm_avail_update(pcm);
    if (n_frames < 0)
        return (int)n_frames;
    void *silence = memory_zeroed((size_t)snd_pcm_frames_to_bytes(pcm, n_frames), 1);
    n_frames = snd_pcm_writei(pcm, silence, (snd_pcm_uframes_t)n_frames);
    free(silence);
    return n_frames < 0 ? (int)n_frames : 0;
}

bool alsa_start(snd_pcm_t *pcm, const struct source_request *request,
                const struct alsa_choice *choice, struct source_failure *failure)
{
    int result = set_up(pcm, request, choice);
    bool is_set_up = result == 0;
    if (is_set_up && (result = start_pcm(pcm)) == 0)
        return true;
    if (result == -ENODEV)
        return source_fail(failure, HEALTH_UNPLUGGED, "%.200s has gone", choice->name);
    /* The kernel's USB audio driver reports a bus that has no room for its packets as EPIPE. */
    if (result == -ENOSPC || (is_set_up && result == -EPIPE))
        (void)source_fail(failure, HEALTH_REFUSED,
                          "%.200s cannot start, for lack of USB bandwidth; "
                          "move it to another USB bus or a multi-TT hub, or lower rate_hz",
                          choice->name);
    else
        (void)source_fail(failure, HEALTH_REFUSED,
                          "%.200s refuses to stream (%s); replug it, or try another port or cable",
                          choice->name, snd_strerror(result));
    failure->may_pass = true;
    return false;
}

/* A device may have a high rate only in a narrow format, and a bus may have room only for that. */
static bool choose_format(const struct probe *probe, const struct source_request *request,
                          struct alsa_choice *choice, struct source_failure *failure)
{
    (void)source_fail(failure, HEALTH_REFUSED,
                      "%.200s has no samples of 16, 24 or 32 bits at this rate", choice->name);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        choice->format = formats[i];
        if (snd_pcm_hw_params_test_format(probe->pcm, probe->params, alsa_formats[formats[i]]) != 0)
            continue;
        if (alsa_start(probe->pcm, request, choice, failure))
            return true;
        snd_pcm_drop(probe->pcm);
    }
    return false;
}

bool alsa_choose(const struct source_request *request, snd_pcm_stream_t direction,
                 struct alsa_choice *choice, struct source_failure *failure)
{
    alsa_silence();
    memcpy(choice->name, request->source.name, sizeof choice->name);
    struct probe probe;
    if ((request->source.kind != SOURCE_DEVICE && !find_on_usb(request, choice->name, failure)) ||
        !probe_open(&probe, choice->name, direction, request->capture.sysfs, failure))
        return false;
    bool is_usable = check_native(&probe, request, choice, failure) &&
                     choose_format(&probe, request, choice, failure);
    probe_close(&probe);
    return is_usable;
}

bool alsa_confirm(const struct source_request *request, const struct alsa_choice *choice,
                  struct source_failure *failure)
{
    char name[TEXT_BYTES];
    return request->source.kind == SOURCE_DEVICE ||
           (find_on_usb(request, name, failure) &&
            (strcmp(name, choice->name) == 0 ||
             source_fail(failure, HEALTH_UNPLUGGED, "the microphone has just been replugged")));
}
