/* Lets any thread have a function called on the loop, by an eventfd.
 *
 * It stands in for uv_async_t. Before libuv 1.45 the loop spins until the sender has left
 * uv_async_send, and a sender of low priority is often put off the processor just there. */
#pragma once
#include <uv.h>

struct wakeup {
    uv_poll_t poll; /* the owner may unref it, and closes it */
    int fd;
    void (*woken)(void *user);
    void *user;
};

void wakeup_start(struct wakeup *wakeup, uv_loop_t *loop, void (*woken)(void *user), void *user);

/* Any thread, until wakeup_free. Several may be answered by one call. */
void wakeup_send(const struct wakeup *wakeup);

/* Once its handle has been closed, and no thread can send. */
void wakeup_free(const struct wakeup *wakeup);
