/* The running daemon: its loop, its signals, and the order in which things start and stop. */
#pragma once
#include "daemon/events/bus.h"

struct daemon_plan {
    const struct config *config;
    /* On SIGHUP, on another thread: the configuration as it is now, or NULL. May be NULL itself. */
    struct config *(*reload)(void *user, struct error *error);
    void *user;
    struct listener *listener; /* hears every event; may be NULL */
    bool prints_link;          /* of the dashboard, with its token, on standard output */
};

/* Runs until SIGTERM or SIGINT. */
bool daemon_run(const struct daemon_plan *plan, struct error *error);
