/* A handler for each request that needs the store or a dictionary. They may wait for the disk, and
 * so never run on the loop. */
#pragma once
#include "daemon/engine/engine.h"
#include "daemon/system/progress.h"
#include "proto/request.h"

/* Each kind has its own queue, and so never waits for another. */
enum work_kind {
    WORK_CHANGE, /* quick, and done in order even if the client has left */
    WORK_LOOKUP, /* quick, whatever the size of the store */
    WORK_QUERY,  /* may read through much of the store */
    WORK_JOB,    /* may take minutes, and reports its progress */
    N_WORK_KINDS,
};

enum work_kind handler_work_kind(enum request_type type);
/* Also for the types that have no handler. */
bool handler_is_change(enum request_type type);
/* Whether it is a job that goes on when its client leaves, and whose outcome `status` tells. */
bool handler_outlives_client(enum request_type type);
/* Whether an engine that is ENGINE_READ_ONLY can answer it. */
bool handler_needs_no_writer(enum request_type type);

/* The reply. Work of any kind but a change gives up once the progress is cancelled. */
cJSON *handle_request(struct engine *engine, const struct request *request,
                      struct progress *progress);
