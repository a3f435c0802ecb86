#include "daemon/source/device_list.h"

#include "core/memory.h"
#include "daemon/source/probe.h"
#include "daemon/source/usb.h"

struct device_list {
    const char *sysfs;
    snd_pcm_stream_t direction;
    struct alsa_device *items;
    size_t n, capacity;
};

static void add_device(struct device_list *list, struct alsa_device device)
{
    struct probe probe;
    if (probe_open(&probe, device.name, list->direction, list->sysfs, &device.failure)) {
        snd_pcm_hw_params_get_rate_min(probe.params, &device.min_rate_hz, NULL);
        snd_pcm_hw_params_get_rate_max(probe.params, &device.max_rate_hz, NULL);
        snd_pcm_hw_params_get_channels_max(probe.params, &device.max_channels);
        device.has_250_khz = snd_pcm_hw_params_test_rate(probe.pcm, probe.params, 250000, 0) == 0;
        bool is_own =
            snd_pcm_type(probe.pcm) == SND_PCM_TYPE_IOPLUG && !probe_is_sound_server(&probe);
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
    snd_ctl_card_info_alloca(&about);
    snd_pcm_info_alloca(&stream);
    snd_ctl_card_info(control, about);
    for (int number = -1; snd_ctl_pcm_next_device(control, &number) == 0 && number >= 0;) {
        snd_pcm_info_set_device(stream, (unsigned)number);
        snd_pcm_info_set_stream(stream, list->direction);
        if (snd_ctl_pcm_info(control, stream) < 0)
            continue;
        struct alsa_device device = {.card = card};
        snprintf(device.name, sizeof device.name, "hw:CARD=%s,DEV=%d",
                 snd_ctl_card_info_get_id(about), number);
        snprintf(device.description, sizeof device.description, "%s",
                 snd_ctl_card_info_get_name(about));
        add_device(list, device);
    }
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

struct alsa_device *alsa_devices(const char *sysfs, snd_pcm_stream_t direction, size_t *count)
{
    alsa_silence();
    struct device_list list = {.sysfs = sysfs, .direction = direction};
    for (int card = -1; snd_card_next(&card) == 0 && card >= 0;)
        add_card(&list, card);
    for (int card = 0; card < MAX_CARDS; card++)
        if (card_is_denied(card)) {
            struct alsa_device device = {.card = card, .description = "a sound card"};
            snprintf(device.name, sizeof device.name, "hw:CARD=%d,DEV=0", card);
            add_device(&list, device);
        }
    add_configured(&list);
    *count = list.n;
    return list.items;
}
