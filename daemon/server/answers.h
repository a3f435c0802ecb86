/* Answers the requests that may wait for the disk: all but subscribe and status. */
#pragma once
#include "daemon/pipeline/pipeline.h"

cJSON *answer_from_store(struct pipeline *pipeline, const struct request *request);
