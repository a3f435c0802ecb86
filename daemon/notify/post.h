/* Posts a title and plain text to the URL of [notify], in as many parts as the service needs, and
 * tries again after a failure. No error holds the URL. */
#pragma once
#include "daemon/notify/destination.h"

bool notify_is_on(const struct notify_config *config);

/* Whether posting is off, or has a valid URL. It does not use the network. */
bool notify_check(const struct notify_config *config, struct error *error);

/* Gives up when a part is refused or has failed five times, which takes 15 s if each failure is
 * prompt, or when the server asks for a wait of over a minute. */
bool notify_post_and_wait(const struct notify_config *config, const char *title, const char *text,
                          struct error *error);

/* A post on its way, for a caller that does its own waiting. Its owner frees the parts. */
struct post {
    struct post_parts parts;
    size_t n_sent;
    int n_failures; /* These are the failures of the next part. */
    double wait_s;  /* The next request, even of another post, should wait this long. */
};

/* Tries the next part once. */
struct attempt post_try(struct post *post, struct destination *destination);
