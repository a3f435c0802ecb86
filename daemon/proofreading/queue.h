/* The queue: the unchecked stretches that would teach a model most. See core/stats/coverage.h. */
#pragma once
#include "daemon/store/checking.h"

enum {
    QUEUE_STRETCHES = 20,
};

/* Writes the best first, and returns how many there are. Each has a call that is not checked. */
size_t queue_choose(struct database *database, struct stretch_id stretches[QUEUE_STRETCHES]);
