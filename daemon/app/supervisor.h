/* Looks the daemon over ten times a second: announces changes of health and events that the disk
 * has kept waiting, and feeds systemd's watchdog while no thread hangs. */
#pragma once
#include "daemon/api/session.h"

struct supervisor {
    uv_timer_t timer;
    const struct services *services;
    struct cage_report *reports; /* as last announced */
    size_t n_reports;
    double feed_every_s, fed_s; /* 0 without a watchdog */
    /* On the steady clock, or 0. A changed cage is briefly absent, and must not seem removed. */
    double reloading_since_s;
};

void supervisor_start(struct supervisor *supervisor, const struct services *services);
void supervisor_stop(struct supervisor *supervisor);
