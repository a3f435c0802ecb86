/* What the daemon uses of libsystemd. In a build without it, the daemon is never socket-activated,
 * has no watchdog, and tells systemd nothing. */
#pragma once

#ifdef HAS_SYSTEMD
#include <systemd/sd-daemon.h>
#else
#define SD_ERR "<3>"
#define SD_WARNING "<4>"
#define SD_INFO "<6>"
#define SD_LISTEN_FDS_START 3

/* Zero is what each of these calls returns outside systemd. */
static inline int sd_nothing(int first, ...)
{
    (void)first;
    return 0;
}

#define sd_is_socket_unix sd_nothing
#define sd_listen_fds sd_nothing
#define sd_notify sd_nothing
#define sd_notifyf sd_nothing
#define sd_watchdog_enabled sd_nothing
#endif
