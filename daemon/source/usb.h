/* Finds which sound card is which USB device, from sysfs. Card numbers and names change with the
 * order of plugging in, while ports and serial numbers do not. */
#pragma once
#include <stdbool.h>

enum {
    MAX_CARDS = 256,
};

struct usb_identity {
    char port[64], serial[128]; /* the serial number may be empty */
};

/* False if there is no such card, or it is not on USB. */
bool usb_identify(const char *sysfs, int card, struct usb_identity *identity);
