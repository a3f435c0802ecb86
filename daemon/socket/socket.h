/* The Unix socket that clients connect to. */
#pragma once
#include "core/error.h"

struct socket_claim {
    int fd; /* listening */
    int lock_fd;
    char *path; /* NULL if systemd made the socket, and so removes it */
};

/* Takes the socket that systemd passed, or else makes one that only this user and group can use.
 * A stale socket is replaced, but never a live one or another kind of file. */
bool socket_claim(struct socket_claim *claim, const char *path, struct error *error);

/* Removes the socket's file. The caller closes its fd. */
void socket_release(struct socket_claim *claim);

/* A blocking connection, or -1. */
int socket_connect(const char *path, struct error *error);

bool socket_check_path(const char *path, struct error *error);
