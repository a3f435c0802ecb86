/* Holds a response back while a job writes its file. For the loop's thread only. */
#pragma once
#include "daemon/api/downloads.h"
#include "daemon/http/stream.h"

struct download;

/* Queues the job with the options of the connection's query, and suspends the connection until the
 * job has ended. Returns NULL for a wrong option. */
struct download *download_start(struct download **all, struct streams *streams, struct api *api,
                                struct MHD_Connection *connection, const struct download_kind *kind,
                                struct error *error);

/* Once the connection has been resumed: returns the open file, which the caller takes over. If
 * there is none it returns -1, and writes HTTP's status and the cause. */
int download_take_file(struct download *download, unsigned *status, struct error *error);

/* The connection has ended. Accepts NULL. */
void download_release(struct download *download);

/* Resumes every connection, as MHD_stop_daemon requires. */
void downloads_end(struct download *all);
