/* How many cores this process has been given. */
#pragma once
#include <stddef.h>

/* Returns the least that its affinity, its container and a cluster's scheduler allow. */
size_t cores_given(void);
