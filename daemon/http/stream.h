/* Carries a session over one HTTP response: the reply to one request, or a stream of server-sent
 * events. For the loop's thread only. */
#pragma once
#include "daemon/api/session.h"

#include <microhttpd.h>

struct stream;

/* Starts as all zeros but for `resumed`, which must arrange for MHD_run to be called soon. */
struct streams {
    struct stream *first;
    bool is_ending;
    void (*resumed)(struct streams *streams);
};

/* The response owns the stream. */
struct MHD_Response *stream_begin(struct streams *streams, struct api *api,
                                  struct MHD_Connection *connection, const char *request,
                                  size_t bytes, bool sends_events);

/* Has each idle stream write a comment, which is the only way to find that its client has left. */
void streams_beat(struct streams *streams);

/* Resumes every connection, as MHD_stop_daemon requires, and has each end. */
void streams_end(struct streams *streams);
