/* Answers the requests that do not change a subscription. */
#pragma once
#include "daemon/server/session.h"

/* Quick, and never touches the disk. */
cJSON *answer_status(const struct services *services, const struct request *request);

/* Any other request. It may wait for the disk. */
cJSON *answer_from_store(struct pipeline *pipeline, const struct request *request);
