/* What a sound card and a serial port have in common. The keeper is the output's own thread, and
 * calls all of this but `fire`. Times are on the system's steady clock. */
#pragma once
#include "daemon/output/stimulus.h"
#include "daemon/source/source.h"
#include "daemon/system/worker.h"
#include "proto/decision.h"

/* An output that cannot begin within this time of its firing, beyond its buffer, stays off.
 * Otherwise it could still sound when the cages listen again. */
#define MAX_START_LAG_S 0.01

enum phase {
    PHASE_OFF,
    PHASE_ASKED,
    PHASE_ON
};

/* All of it outlives the device. */
struct device_request {
    const struct output_config *config;
    struct stimulus *stimulus; /* It is NULL for a port. */
    const char *sysfs;
    struct worker *keeper; /* The device may wake it. */
};

struct device_report {
    /* These tell of the latest firing, until the next. */
    enum delivery delivery;
    double began_s;
    bool is_over;

    struct error fault; /* It is empty if all is well. */
    bool is_lost;       /* The device must be opened again. */
    double rest_s;      /* It must be tended again within this time. */
};

struct driver {
    /* Does not disturb the device, nor whatever is wired to it. */
    bool (*check)(const struct device_request *request, struct source_failure *failure);
    /* Returns a device that is off, or NULL. */
    void *(*open)(const struct device_request *request, struct source_failure *failure);
    /* Any thread calls this, once the firing before is over, and it never waits. The device stays
     * off if it cannot begin by `latest_s`. */
    void (*fire)(void *device, double latest_s);
    void (*tend)(void *device, struct device_report *report);
    /* Turns the device off first. */
    void (*close)(void *device);
};

extern const struct driver port_driver, speaker_driver;
