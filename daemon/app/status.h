/* How the daemon is. These are quick, and never touch the disk. */
#pragma once
#include "daemon/api/session.h"

/* Its own cages, and on a hub those of the other hosts. The caller frees them. */
struct cage_report *status_of_cages(const struct services *services, size_t *count);

cJSON *status_reply(const struct services *services, const struct request *request);

/* In Prometheus's text format. The caller frees it. */
char *status_metrics(const struct services *services);
