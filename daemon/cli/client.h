/* Asks a running daemon or a folder, and waits for the reply. */
#pragma once
#include "daemon/cli/command.h"
#include "daemon/system/progress.h"
#include "proto/json.h"

#include <stdio.h>

/* Starts as all zeros, but for the first three fields. Close it whether or not it has failed. */
struct client {
    const char *folder;        /* answers in place of the daemon, which must not be using it */
    struct progress *progress; /* follows what is said of the request; may be NULL */
    int timeout_s;             /* 0 waits for as long as it takes */
    cJSON *reply;
    FILE *stream;
    char *line; /* the last one read, without its end */
    size_t capacity;
};

/* Sends the request, which it takes over, to the folder or else to the daemon of the invocation's
 * configuration. A failure has been logged. */
enum exit_status client_ask(struct client *client, const struct invocation *invocation,
                            cJSON *request);

/* Sends a list of requests, which it takes over, as the parts of one change: all are saved or none.
 * They go to the folder, or to the daemon if that is NULL. A failure has been logged. */
enum exit_status client_send_parts(const struct invocation *invocation, const char *folder,
                                   cJSON *parts);

/* Logs a reply that is an error, and returns the status for it. */
enum exit_status status_of_reply(const cJSON *reply);

bool client_read(struct client *client);
void client_close(struct client *client);
