/* What the HTTP server answers: the page's files, requests, events, metrics and downloads. */
#pragma once
#include "daemon/http/auth.h"
#include "daemon/http/download.h"

struct routes {
    struct api *api;
    struct auth auth;
    struct streams streams;
    struct download *downloads;
};

/* libmicrohttpd's callbacks; `user` is the routes. */
enum MHD_Result routes_answer(void *user, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_bytes, void **state);
void routes_forget(void *user, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode reason);
