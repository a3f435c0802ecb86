/* What can be wrong with a cage, and what to do about it. */
#pragma once

enum health {
    HEALTH_STARTING,
    HEALTH_OK,
    HEALTH_UNPLUGGED,
    HEALTH_STALLED,
    HEALTH_BUSY,
    HEALTH_REFUSED,
    HEALTH_WRONG_RATE,
    HEALTH_ENDED,
    HEALTH_DEAD,
    HEALTH_STUCK,
    HEALTH_CLIPPING,
    HEALTH_NO_ULTRASOUND,
    HEALTH_PULSES,
    HEALTH_MASKED,
    HEALTH_OVERRUN,
    HEALTH_HUNG,
    HEALTH_OVERLOADED,
    HEALTH_DISK_SLOW,
    HEALTH_DISK_FULL,
    HEALTH_DISK_ERROR,
    HEALTH_OUTPUT_FAILED,
    HEALTH_TYPE_MISSING,
    HEALTH_PAUSED,
    HEALTH_UNREACHABLE,
    HEALTH_REMOVED,
    N_HEALTHS,
};

struct health_words {
    const char *name, *advice;
};
extern const struct health_words health_words[N_HEALTHS];
