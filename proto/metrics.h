/* The daemon's status in Prometheus's text format. docs/reference/operating.md lists the metrics.
 */
#pragma once
#include "proto/status.h"

/* The caller frees it. */
char *metrics_text(const struct daemon_status *status);
