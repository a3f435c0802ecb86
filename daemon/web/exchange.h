/* Carries a session over one HTTP response: the reply to one request, or a stream of server-sent
 * events. For the loop's thread only. */
#pragma once
#include "daemon/server/session.h"

#include <microhttpd.h>

struct exchange;

/* Starts as all zeros but for `resumed`, which must arrange for MHD_run to be called soon. */
struct exchanges {
    struct exchange *first;
    bool is_ending;
    void (*resumed)(struct exchanges *exchanges);
};

/* The response owns the exchange. */
struct MHD_Response *exchange_begin(struct exchanges *exchanges, const struct services *services,
                                    struct MHD_Connection *connection, const char *request,
                                    size_t bytes, bool is_stream);

/* Has each idle stream write a comment, which is the only way to find that its client has left. */
void exchanges_beat(struct exchanges *exchanges);

/* Resumes every connection, as MHD_stop_daemon requires, and has each end. */
void exchanges_end(struct exchanges *exchanges);
