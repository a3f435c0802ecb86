/* The daemon's link to a broker. It has a thread of its own, which nothing waits for. */
#pragma once
#include "daemon/api/session.h"
#include "daemon/hub/ingest.h"

struct uplink_status {
    bool is_connected;
    struct error cause; /* if it is not */
    size_t n_unsent;
};

/* On the loop's thread, before any event is delivered. */
struct uplink *uplink_start(const struct services *services, struct error *error);
/* After the loop has ended. Takes a moment to send what is left. Accepts NULL. */
void uplink_stop(struct uplink *uplink);

struct uplink_status uplink_status(struct uplink *uplink);
