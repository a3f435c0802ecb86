/* Carries one session over a stream socket, a line for each message. For the loop's thread only. */
#pragma once
#include "daemon/api/session.h"

struct connection;

/* Starts as all zeros. */
struct connections {
    struct connection *first;
    size_t count;
};

/* Accepts a client. Past the limit of clients it is told so, and closed. */
void connections_accept(struct connections *connections, uv_stream_t *server, struct api *api);

/* Closes each once it has sent what it has. */
void connections_drain(struct connections *connections);
void connections_close(struct connections *connections);
