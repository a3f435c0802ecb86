/* The dashboard's HTTP server: libmicrohttpd, run by the libuv loop. */
#pragma once
#include "daemon/api/session.h"

struct http_server;

/* Sets *web to NULL if it is turned off, or fails. */
bool http_server_start(struct api *api, struct http_server **http, struct error *error);
/* Accepts NULL. The loop frees it. */
void http_server_stop(struct http_server *http);

/* With the token. */
const char *http_server_link(const struct http_server *http);
/* Writes the address that it listens on, as http.listen would give it. */
void http_server_address(const struct http_server *http, char *text, size_t bytes);
