#include "core/memory.h"
#include "daemon/cli/command.h"
#include "daemon/source/device_list.h"
#include "daemon/source/usb.h"
#include "daemon/system/log.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

static void print_device(const struct alsa_device *device, size_t number, const char *sysfs)
{
    printf("; %s: %s\n", device->name, device->description);
    if (!device->max_rate_hz) {
        printf("; %s\n\n", device->failure.error.message);
        return;
    }
    bool is_ultrasonic = device->max_rate_hz >= 2 * preset_detectors[PRESET_MOUSE].min_high_hz;
    printf("; %u to %u Hz, up to %u channel%s%s\n[cage a%zu]\n", device->min_rate_hz,
           device->max_rate_hz, device->max_channels, device->max_channels == 1 ? "" : "s",
           is_ultrasonic ? "" : "; too slow for ultrasound", number);
    struct usb_identity usb;
    if (device->card >= 0 && usb_identify(sysfs, device->card, &usb))
        printf("usb_port = %s\n%s%s%s", usb.port, usb.serial[0] ? "; or: serial = " : "",
               usb.serial, usb.serial[0] ? "\n" : "");
    else
        printf("device = %s\n", device->name);
    printf("rate_hz = %u\npreset = %s\n\n", device->has_250_khz ? 250000 : device->max_rate_hz,
           preset_names[is_ultrasonic ? PRESET_MOUSE : PRESET_FINCH]);
}

/* Outputs are listed as comments, so that a pasted list opens nothing that nobody asked for. */
static void print_speakers(const char *sysfs)
{
    size_t count;
    struct alsa_device *found = alsa_devices(sysfs, SND_PCM_STREAM_PLAYBACK, &count);
    for (const struct alsa_device *device = found; device < found + count; device++) {
        printf("; For an [output]: %s, ", device->description);
        if (device->max_rate_hz)
            printf("%u to %u Hz, up to %u channel%s\n", device->min_rate_hz, device->max_rate_hz,
                   device->max_channels, device->max_channels == 1 ? "" : "s");
        else
            printf("%s\n", device->failure.error.message);
        printf("; device = %s\n\n", device->name);
    }
    free(found);
}

/* No port is opened, since that would raise its lines. A link by id outlasts a replugging. */
static void print_ports(void)
{
    static const char *const patterns[] = {"/dev/serial/by-id/*", "/dev/tty{USB,ACM,AMA}*"};
    glob_t found = {0};
    for (size_t i = 0; i < COUNT_OF(patterns) && !found.gl_pathc; i++)
        glob(patterns[i], GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        printf("; For an [output]: a serial port\n; port = %s\n\n", found.gl_pathv[i]);
    globfree(&found);
}

static enum exit_status devices(const struct invocation *invocation)
{
    struct error error;
    struct config *config = config_load(&invocation->config, CONFIG_IF_GIVEN, &error);
    if (!config)
        return misconfigured(&error);
    size_t count;
    struct alsa_device *found = alsa_devices(config->capture.sysfs, SND_PCM_STREAM_CAPTURE, &count);
    for (size_t i = 0; i < count; i++)
        print_device(&found[i], i + 1, config->capture.sysfs);
    if (!count)
        log_info("No microphone was found. Is one plugged in, and are you in the group \"audio\"?");
    free(found);
    print_speakers(config->capture.sysfs);
    print_ports();
    config_destroy(config);
    return EXIT_OK;
}

const struct command devices_command = {
    .name = "devices",
    .arguments = "",
    .summary = "List microphones, sound outputs and serial ports, for the configuration",
    .run = devices};
