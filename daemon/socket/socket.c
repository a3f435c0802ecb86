#include "daemon/socket/socket.h"

#include "core/memory.h"
#include "daemon/system/files.h"
#include "daemon/system/systemd.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static bool make_address(const char *path, struct sockaddr_un *address, struct error *error)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address->sun_path)
        return error_set(error,
                         "the socket's path %.300s has %zu bytes, but may have %zu; set "
                         "daemon.socket",
                         path, strlen(path), sizeof address->sun_path - 1);
    memcpy(address->sun_path, path, strlen(path));
    return true;
}

bool socket_check_path(const char *path, struct error *error)
{
    return make_address(path, &(struct sockaddr_un){0}, error);
}

int socket_connect(const char *path, struct error *error)
{
    struct sockaddr_un address;
    if (!make_address(path, &address, error))
        return -1;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    if (errno == EACCES)
        error_write(error, "no permission to use %s; join the daemon's group", path);
    else
        error_write(error, "no daemon is listening on %s (%s)", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

static bool clear_the_way(struct socket_claim *claim, const char *path, struct error *error)
{
    /* The lock settles a race between two daemons that both find the socket stale. */
    char *lock_path = memory_format("%s.lock", path);
    claim->lock_fd = file_lock(lock_path);
    int cause = errno;
    free(lock_path);
    if (claim->lock_fd < 0 && cause != EWOULDBLOCK)
        return error_set(error, "cannot make the socket %s: %s", path, strerror(cause));
    int live = claim->lock_fd < 0 ? -1 : socket_connect(path, error);
    if (live >= 0)
        close(live);
    if (claim->lock_fd < 0 || live >= 0)
        return error_set(error, "another daemon is already listening on %s", path);

    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISSOCK(status.st_mode))
        return error_set(error, "%s exists and is not a socket", path);
    unlink(path);
    return true;
}

bool socket_claim(struct socket_claim *claim, const char *path, struct error *error)
{
    *claim = (struct socket_claim){.fd = -1, .lock_fd = -1, .path = NULL};
    if (sd_listen_fds(true) > 0) {
        claim->fd = SD_LISTEN_FDS_START;
        return sd_is_socket_unix(claim->fd, SOCK_STREAM, true, NULL, 0) > 0 ||
               error_set(error, "systemd passed something other than a Unix stream socket");
    }
    struct sockaddr_un address;
    if (!make_address(path, &address, error) || !folder_make_parent(path, error) ||
        !clear_the_way(claim, path, error))
        return false;
    /* Nobody can connect before listen, so the permissions are in place in time. */
    claim->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (claim->fd < 0 || bind(claim->fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        chmod(path, 0660) != 0 || listen(claim->fd, SOMAXCONN) != 0)
        return error_set(error, "cannot make the socket %s: %s", path, strerror(errno));
    claim->path = memory_text(path);
    return true;
}

void socket_release(struct socket_claim *claim)
{
    if (claim->path)
        unlink(claim->path);
    if (claim->lock_fd >= 0)
        close(claim->lock_fd);
    free(claim->path);
    *claim = (struct socket_claim){.fd = -1, .lock_fd = -1, .path = NULL};
}
