/* What the HTTP server answers: the page's files, POST /request and GET /events. */
#pragma once
#include "daemon/http/auth.h"
#include "daemon/http/stream.h"

struct routes {
    struct api *api;
    struct auth auth;
    struct streams streams;
};

/* libmicrohttpd's callbacks; `user` is the routes. */
enum MHD_Result routes_answer(void *user, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_bytes, void **state);
void routes_forget(void *user, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode reason);
