#include "daemon/source/probe.h"

#include "core/memory.h"
#include "core/text.h"
#include "daemon/source/usb.h"
#include "daemon/system/files.h"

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

void probe_close(struct probe *probe)
{
    snd_pcm_hw_params_free(probe->params);
    snd_pcm_close(probe->pcm);
}

bool card_is_denied(int card)
{
    char path[40];
    snprintf(path, sizeof path, "/dev/snd/controlC%d", card);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        close(fd);
    return fd < 0 && (errno == EACCES || errno == EPERM);
}

/* As in hw:1,0 and hw:CARD=r4,DEV=0. A name such as "default" may mean any card. */
static bool may_name_card(const char *name, int card, const char *sysfs)
{
    const char *given =
        strstr(name, "CARD=") ? strstr(name, "CARD=") + strlen("CARD") : strchr(name, ':');
    if (!given)
        return strstr(name, "default");
    char *wanted = memory_format("%.*s", (int)strcspn(given + 1, ","), given + 1);
    char *number = memory_format("%d", card);
    char *id_path = memory_format("%s/class/sound/card%d/id", sysfs, card);
    char *id = file_read(id_path, 4096, NULL, &(struct error){0});
    bool is_named = strcmp(wanted, number) == 0 || (id && strcmp(wanted, text_trim(id)) == 0);
    free(id);
    free(id_path);
    free(number);
    free(wanted);
    return is_named;
}

/* alsa-lib takes a card that it may not open for one that is not there. */
static bool is_denied(int result, const char *name, const char *sysfs)
{
    for (int card = 0; result != -EBUSY && card < MAX_CARDS; card++)
        if (card_is_denied(card) && may_name_card(name, card, sysfs))
            return true;
    return result == -EACCES || result == -EPERM;
}

bool probe_open(struct probe *probe, const char *name, snd_pcm_stream_t direction,
                const char *sysfs, struct source_failure *failure)
{
    int result =
        snd_pcm_open(&probe->pcm, name, direction,
                     SND_PCM_NONBLOCK | SND_PCM_NO_AUTO_RESAMPLE | SND_PCM_NO_AUTO_CHANNELS);
    if (result < 0 && is_denied(result, name, sysfs)) {
        (void)source_fail(failure, HEALTH_REFUSED,
                          "no permission to open %.200s; the user must be in the group \"audio\", "
                          "and any sandbox must allow sound devices",
                          name);
        failure->may_pass = true; /* a device gets its group only a moment after it appears */
        return false;
    }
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

bool probe_is_sound_server(const struct probe *probe)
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
