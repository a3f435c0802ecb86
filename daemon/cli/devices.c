#include "daemon/cli/command.h"
#include "daemon/source/device_list.h"
#include "daemon/source/usb.h"
#include "daemon/system/log.h"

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

static enum exit_status devices(const struct invocation *invocation)
{
    struct error error;
    struct config *config = config_load(&invocation->config, CONFIG_IF_GIVEN, &error);
    if (!config)
        return misconfigured(&error);
    size_t count;
    struct alsa_device *found = alsa_devices(config->capture.sysfs, &count);
    for (size_t i = 0; i < count; i++)
        print_device(&found[i], i + 1, config->capture.sysfs);
    if (!count)
        log_info("No microphone was found. Is one plugged in, and are you in the group \"audio\"?");
    free(found);
    config_destroy(config);
    return EXIT_OK;
}

const struct command devices_command = {
    .name = "devices",
    .arguments = "",
    .summary = "List the microphones, each as a section to paste into the configuration",
    .run = devices};
