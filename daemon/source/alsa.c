#include "daemon/source/alsa.h"

#include "core/memory.h"
#include "daemon/source/usb.h"

#include <alsa/asoundlib.h>

static void ignore_message(const char *file, int line, const char *function, int code,
                           const char *format, ...)
{
    (void)file;
    (void)line;
    (void)function;
    (void)code;
    (void)format;
}

void alsa_silence(void)
{
    snd_lib_error_set_handler(ignore_message);
}

struct probe {
    snd_pcm_t *pcm;
    snd_pcm_hw_params_t *params;
};

static void probe_close(struct probe *probe)
{
    snd_pcm_hw_params_free(probe->params);
    snd_pcm_close(probe->pcm);
}

static bool probe_open(struct probe *probe, const char *name, struct source_failure *failure)
{
    int result =
        snd_pcm_open(&probe->pcm, name, SND_PCM_STREAM_CAPTURE,
                     SND_PCM_NONBLOCK | SND_PCM_NO_AUTO_RESAMPLE | SND_PCM_NO_AUTO_CHANNELS);
    if (result == -EACCES || result == -EPERM)
        return source_fail(failure, HEALTH_REFUSED,
                           "cannot open %.200s: permission denied; join the group \"audio\"", name);
    if (result < 0)
        return source_fail(failure, result == -EBUSY ? HEALTH_BUSY : HEALTH_UNPLUGGED,
                           "cannot open %.200s: %s", name,
                           result == -EBUSY ? "it is in use" : "there is no such device");
    if (snd_pcm_hw_params_malloc(&probe->params) < 0)
        abort();
    if (snd_pcm_hw_params_any(probe->pcm, probe->params) >= 0 &&
        snd_pcm_hw_params_set_rate_resample(probe->pcm, probe->params, 0) >= 0)
        return true;
    probe_close(probe);
    return source_fail(failure, HEALTH_UNPLUGGED, "%.200s does not answer", name);
}

/* A sound server accepts any rate, and hides what the hardware behind it does. */
static bool is_sound_server(const struct probe *probe)
{
    snd_output_t *output;
    char *text;
    if (snd_output_buffer_open(&output) < 0)
        abort();
    snd_pcm_dump(probe->pcm, output);
    snd_output_putc(output, '\0');
    snd_output_buffer_string(output, &text);
    bool found = strstr(text, "PulseAudio") || strstr(text, "PipeWire");
    snd_output_close(output);
    return found;
}

static bool check_native(const struct probe *probe, const struct source_request *request,
                         struct alsa_choice *choice, struct source_failure *failure)
{
    unsigned rate_hz = (unsigned)request->source.rate_hz;
    unsigned max;
    if (rate_hz > 48000 && is_sound_server(probe))
        return source_fail(failure, HEALTH_REFUSED,
                           "%.200s is a sound server, which would resample unseen; name the "
                           "hardware, as \"squeakd devices\" lists it",
                           choice->name);
    if (snd_pcm_hw_params_set_rate(probe->pcm, probe->params, rate_hz, 0) < 0) {
        unsigned min;
        snd_pcm_hw_params_get_rate_min(probe->params, &min, NULL);
        snd_pcm_hw_params_get_rate_max(probe->params, &max, NULL);
        return source_fail(failure, HEALTH_REFUSED,
                           "%.200s cannot deliver %u Hz natively (its rates run from %u to %u Hz), "
                           "and resampled audio would miss calls; set rate_hz, or name another "
                           "device",
                           choice->name, rate_hz, min, max);
    }
    snd_pcm_hw_params_get_channels_max(probe->params, &max);
    for (choice->channels = request->min_channels; (unsigned)choice->channels <= max;
         choice->channels++)
        if (snd_pcm_hw_params_test_channels(probe->pcm, probe->params,
                                            (unsigned)choice->channels) == 0)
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

bool alsa_choose(const struct source_request *request, struct alsa_choice *choice,
                 struct source_failure *failure)
{
    alsa_silence();
    memcpy(choice->name, request->source.name, sizeof choice->name);
    struct probe probe;
    if ((request->source.kind != SOURCE_DEVICE && !find_on_usb(request, choice->name, failure)) ||
        !probe_open(&probe, choice->name, failure))
        return false;
    bool is_native = check_native(&probe, request, choice, failure);
    probe_close(&probe);
    return is_native;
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

struct device_list {
    struct alsa_device *items;
    size_t n, capacity;
};

static void add_device(struct device_list *list, struct alsa_device device)
{
    struct probe probe;
    if (probe_open(&probe, device.name, &device.failure)) {
        snd_pcm_hw_params_get_rate_min(probe.params, &device.min_rate_hz, NULL);
        snd_pcm_hw_params_get_rate_max(probe.params, &device.max_rate_hz, NULL);
        snd_pcm_hw_params_get_channels_max(probe.params, &device.max_channels);
        device.has_250_khz = snd_pcm_hw_params_test_rate(probe.pcm, probe.params, 250000, 0) == 0;
        bool is_own = snd_pcm_type(probe.pcm) == SND_PCM_TYPE_IOPLUG && !is_sound_server(&probe);
        probe_close(&probe);
        if (device.card < 0 && !is_own)
            return;
    } else if (device.card < 0 && device.failure.health != HEALTH_BUSY) {
        return;
    }
    RESERVE(list->items, list->capacity, list->n + 1);
    list->items[list->n++] = device;
}

static void add_card(struct device_list *list, int card)
{
    char name[16];
    snprintf(name, sizeof name, "hw:%d", card);
    snd_ctl_t *control;
    if (snd_ctl_open(&control, name, 0) < 0)
        return;
    snd_ctl_card_info_t *about;
    snd_pcm_info_t *stream;
    if (snd_ctl_card_info_malloc(&about) < 0 || snd_pcm_info_malloc(&stream) < 0)
        abort();
    snd_ctl_card_info(control, about);
    for (int number = -1; snd_ctl_pcm_next_device(control, &number) == 0 && number >= 0;) {
        snd_pcm_info_set_device(stream, (unsigned)number);
        snd_pcm_info_set_stream(stream, SND_PCM_STREAM_CAPTURE);
        if (snd_ctl_pcm_info(control, stream) < 0)
            continue;
        struct alsa_device device = {.card = card};
        snprintf(device.name, sizeof device.name, "hw:CARD=%s,DEV=%d",
                 snd_ctl_card_info_get_id(about), number);
        snprintf(device.description, sizeof device.description, "%s",
                 snd_ctl_card_info_get_name(about));
        add_device(list, device);
    }
    snd_pcm_info_free(stream);
    snd_ctl_card_info_free(about);
    snd_ctl_close(control);
}

static void add_configured(struct device_list *list)
{
    snd_config_t *top;
    snd_config_t *pcms;
    if (snd_config_update_ref(&top) < 0)
        return;
    if (snd_config_search(top, "pcm", &pcms) == 0)
        for (snd_config_iterator_t at = snd_config_iterator_first(pcms);
             at != snd_config_iterator_end(pcms); at = snd_config_iterator_next(at)) {
            const char *id;
            struct alsa_device device = {.card = -1, .description = "from ALSA's configuration"};
            snd_config_get_id(snd_config_iterator_entry(at), &id);
            snprintf(device.name, sizeof device.name, "%s", id);
            add_device(list, device);
        }
    snd_config_unref(top);
}

struct alsa_device *alsa_devices(size_t *count)
{
    alsa_silence();
    struct device_list list = {0};
    for (int card = -1; snd_card_next(&card) == 0 && card >= 0;)
        add_card(&list, card);
    add_configured(&list);
    *count = list.n;
    return list.items;
}
