/* Answers the requests that may wait for the disk: all but subscribe and status. */
#pragma once
#include "daemon/engine/engine.h"

cJSON *answer_from_store(struct engine *engine, const struct request *request);
