/* The dashboard's HTTP server: libmicrohttpd, run by the libuv loop. */
#pragma once
#include "daemon/server/session.h"

struct web;

/* Sets *web to NULL if it is turned off, or fails. */
bool web_start(const struct services *services, struct web **web, struct error *error);
/* Accepts NULL. The loop frees it. */
void web_stop(struct web *web);

/* With the token. */
const char *web_link(const struct web *web);
