#include "daemon/events/wakeup.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    const struct wakeup *wakeup = (struct wakeup *)poll;
    eventfd_read(wakeup->fd, &(eventfd_t){0});
    wakeup->woken(wakeup->user);
}

void wakeup_start(struct wakeup *wakeup, uv_loop_t *loop, void (*woken)(void *user), void *user)
{
    *wakeup =
        (struct wakeup){.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), .woken = woken, .user = user};
    if (uv_poll_init(loop, &wakeup->poll, wakeup->fd))
        abort();
    uv_poll_start(&wakeup->poll, UV_READABLE, on_readable);
}

void wakeup_send(const struct wakeup *wakeup)
{
    eventfd_write(wakeup->fd, 1);
}

void wakeup_free(const struct wakeup *wakeup)
{
    close(wakeup->fd);
}
