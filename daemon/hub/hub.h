/* A hub's side of a facility: it takes in the other hosts' calls, and publishes its dictionaries
 * for them to label with. */
#pragma once
#include "daemon/mqtt/uplink.h"

struct hub;

struct hub *hub_open(struct engine *engine, struct error *error);
/* After the uplink has stopped. Accepts NULL. */
void hub_close(struct hub *hub);

/* What the uplink is to call. All zeros for NULL. */
struct uplink_hub hub_for_uplink(struct hub *hub);

/* Any thread. Adds the other hosts' cages and disks. */
void hub_add_to_status(struct hub *hub, struct daemon_status *status);
