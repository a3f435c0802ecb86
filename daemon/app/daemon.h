/* The running daemon: where its parts are put together, and the order in which they start and stop.
 */
#pragma once
#include "daemon/events/bus.h"

/* What a daemon that has stopped for the next result leaves to the one that serves that. */
struct handover {
    char *job;                    /* This is api.last_job. It is NULL after any other stop. */
    char http_listen[TEXT_BYTES]; /* This is the address that the page was served on. */
};

struct daemon_plan {
    const struct config *config;
    /* On SIGHUP, on another thread: the configuration as it is now, or NULL. May be NULL itself. */
    struct config *(*reload)(void *user, struct error *error);
    void *user;
    struct listener *listener; /* hears every event, and must not wait; may be NULL */
    /* Told the dashboard's link, with its token, at the start. May be NULL. */
    void (*show_link)(const char *link);
    bool serves_results; /* and so keeps their calls.csv up to date */
    bool is_read_only;
    struct handover *handover; /* It is NULL unless results are served. */
};

/* Runs until SIGTERM or SIGINT, or until a job has made the next result. The process then calls
 * log_flush before it ends. */
bool daemon_run(const struct daemon_plan *plan, struct error *error);
