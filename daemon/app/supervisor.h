/* Looks the daemon over ten times a second: announces changes of health and events that the disk
 * has kept waiting, and feeds systemd's watchdog while no thread hangs. */
#pragma once
#include "daemon/app/services.h"

struct supervisor {
    uv_timer_t timer;
    const struct services *services;
    struct cage_reports announced;
    double feed_every_s, fed_s; /* 0 without a watchdog */
    double clock_shift_s;       /* as last logged */
    const char *hung_thread;    /* NULL while there is none */
    bool is_reloading; /* a changed cage is then briefly absent, and must not seem removed */
};

void supervisor_start(struct supervisor *supervisor, const struct services *services);
void supervisor_stop(struct supervisor *supervisor);
