/* The parts of a running daemon. */
#pragma once
#include "daemon/capture/cage_set.h"
#include "daemon/hub/hub.h"
#include "daemon/notify/notifier.h"

struct services {
    uv_loop_t *loop;
    struct bus *bus;
    struct engine *engine;
    struct cage_set *cage_set;
    struct uplink *uplink;      /* NULL without a broker */
    struct hub *hub;            /* NULL unless this is one */
    struct notifier *notifier;  /* NULL unless it posts */
    const char *dashboard_link; /* NULL if there is none */
};

/* For the loop's thread. Both are quick, and never touch the disk. */

struct cage_reports services_own_cages(const struct services *services);
/* Fills in all but the jobs. On a hub, the cages and disks of the other hosts follow its own. */
void services_gather_status(const struct services *services, struct daemon_status *status);
