#include "daemon/system/temporary_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The kernel closes the pipe when squeakd ends, which no signal handler could match. The remover
 * has a session of its own and ignores the signals to stop, so that it outlasts Ctrl-C and a
 * scheduler that signals a whole job. Returns 0 or an errno. */
static int start_remover(struct temporary_folder *folder)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    char script[] = "trap '' HUP INT TERM; read -r line; command -p rm -rf -- \"$0\"";
    char *argv[] = {(char[]){"sh"}, (char[]){"-c"}, script, folder->path, NULL};
    int failure =
        posix_spawn(&folder->remover, "/bin/sh", &actions, &attributes, argv, (char *[]){NULL});
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    if (failure)
        close(ends[1]);
    folder->pipe_fd = ends[1];
    return failure;
}

bool temporary_folder_make(struct temporary_folder *folder, struct error *error)
{
    const char *parent = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
    snprintf(folder->path, sizeof folder->path, "%s/squeakd-XXXXXX", parent);
    bool is_made = mkdtemp(folder->path);
    int failure = is_made ? start_remover(folder) : errno;
    if (is_made && failure)
        rmdir(folder->path);
    return !failure || error_set(error, "cannot make a temporary folder in %.500s: %s", parent,
                                 strerror(failure));
}

void temporary_folder_remove(const struct temporary_folder *folder)
{
    close(folder->pipe_fd);
    while (waitpid(folder->remover, NULL, 0) < 0 && errno == EINTR)
        continue;
}
