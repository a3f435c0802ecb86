#include "daemon/source/usb.h"

#include "core/memory.h"
#include "core/text.h"
#include "daemon/system/files.h"

#include <stdlib.h>
#include <string.h>

bool usb_identify(const char *sysfs, int card, struct usb_identity *identity)
{
    /* The card's device is one interface, in the folder of the USB device. */
    char *link = memory_format("%s/class/sound/card%d/device/..", sysfs, card);
    char *folder = realpath(link, NULL);
    free(link);
    if (!folder)
        return false;
    char *vendor_path = memory_format("%s/idVendor", folder);
    char *serial_path = memory_format("%s/serial", folder);
    bool is_usb = file_exists(vendor_path);
    char *serial = file_read(serial_path, 4096, NULL, &(struct error){0});
    snprintf(identity->port, sizeof identity->port, "%s", strrchr(folder, '/') + 1);
    snprintf(identity->serial, sizeof identity->serial, "%s", serial ? text_trim(serial) : "");
    free(serial);
    free(serial_path);
    free(vendor_path);
    free(folder);
    return is_usb;
}
