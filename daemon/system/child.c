#include "daemon/system/child.h"

#include "core/memory.h"
#include "core/text.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROLE_VARIABLE "SQUEAKD_IS_JOB"
#define PROGRESS_PREFIX "progress "

enum {
    WATCH_EVERY_MS = 100,
    LINE_BYTES = 4096,
    MAX_INHERITED_FDS = 4096,
    WRONG_CALL_STATUS = 2,
};

static bool is_child;

void child_take_role(void)
{
    is_child = getenv(ROLE_VARIABLE);
    if (!is_child)
        return;
    unsetenv("JOURNAL_STREAM"); /* The log goes to the parent, and needs no priorities. */
    /* A socket or a port that some library left open must close when the daemon closes it. */
    for (int fd = STDERR_FILENO + 1; fd < MAX_INHERITED_FDS; fd++)
        close(fd);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpriority(PRIO_PROCESS, 0, 19);
    FILE *score = fopen("/proc/self/oom_score_adj", "we");
    if (score) {
        fputs("1000", score);
        fclose(score);
    }
}

bool child_tell_progress(const struct progress *progress)
{
    if (is_child)
        fprintf(stderr, PROGRESS_PREFIX "%" PRIu64 " %" PRIu64 " %s\n", progress->done,
                progress->total, progress->stage ? progress->stage : "");
    return is_child;
}

/* Unlike fork, posix_spawn does not make the listening threads copy the pages that they write. */
static int spawn(char *const *arguments, int output_fd, pid_t *pid)
{
    size_t n_arguments = 0, n_variables = 0;
    while (arguments[n_arguments])
        n_arguments++;
    while (environ[n_variables])
        n_variables++;
    char **argv = NEW_ARRAY(char *, n_arguments + 2), **envp = NEW_ARRAY(char *, n_variables + 2);
    argv[0] = "squeakd";
    memcpy((void *)(argv + 1), arguments, n_arguments * sizeof *argv);
    envp[0] = ROLE_VARIABLE "=1";
    memcpy((void *)(envp + 1), (void *)environ, n_variables * sizeof *envp);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);
    /* This is the running program, even if an upgrade has replaced its file. */
    int failure = posix_spawn(pid, "/proc/self/exe", &actions, NULL, argv, envp);
    posix_spawn_file_actions_destroy(&actions);
    free((void *)argv);
    free((void *)envp);
    return failure;
}

static void take_progress(struct progress *progress, char *text)
{
    uint64_t done = strtoull(text, &text, 10), total = strtoull(text, &text, 10);
    progress->stage = progress_stage_named(text_trim(text));
    progress->total = total;
    progress->done = done;
}

/* The first error names the cause, and later ones only what followed from it. */
static void take_line(const struct child_plan *plan, char *line, struct error *error)
{
    if (text_starts_with(line, PROGRESS_PREFIX))
        take_progress(plan->progress, line + strlen(PROGRESS_PREFIX));
    else if (text_starts_with(line, LOG_ERROR_PREFIX) && !error->message[0])
        error_write(error, "%s", line + strlen(LOG_ERROR_PREFIX));
    else if (text_starts_with(line, LOG_WARNING_PREFIX) && plan->take_warning)
        plan->take_warning(plan->user, line + strlen(LOG_WARNING_PREFIX));
    else if (line[0] == '{' && plan->take_json)
        plan->take_json(plan->user, line);
}

/* Returns false if it is to be stopped before its output has ended. */
static bool follow(const struct child_plan *plan, int output_fd, struct error *error)
{
    char text[LINE_BYTES];
    size_t n_held = 0;
    while (!plan->progress->is_cancelled) {
        if (folder_free_mb(plan->folder) < plan->reserve_mb)
            return error_set(error, "the disk of %.300s is nearly full", plan->folder);
        if (poll(&(struct pollfd){.fd = output_fd, .events = POLLIN}, 1, WATCH_EVERY_MS) <= 0)
            continue;
        ssize_t count = read(output_fd, text + n_held, sizeof text - n_held);
        if (count <= 0)
            return true;
        char *line = text, *end = text + n_held + count;
        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
             line = newline + 1) {
            *newline = '\0';
            take_line(plan, line, error);
        }
        n_held = (size_t)(end - line) % sizeof text; /* A line that fills it all is dropped. */
        memmove(text, line, n_held);
    }
    return error_set(error, "it was cancelled");
}

enum child_outcome child_run(const struct child_plan *plan, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_write(error, "cannot start %s: %s", plan->arguments[0], strerror(errno));
        return CHILD_FAILED;
    }
    pid_t pid;
    int failure = spawn(plan->arguments, ends[1], &pid), status = -1;
    close(ends[1]);
    error->message[0] = '\0';
    if (failure)
        error_write(error, "cannot start %s: %s", plan->arguments[0], strerror(failure));
    bool is_stopped = !failure && !follow(plan, ends[0], error);
    if (is_stopped)
        kill(pid, SIGKILL);
    while (!failure && waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    close(ends[0]);
    if (status == 0 && !is_stopped)
        return CHILD_SUCCEEDED;
    if (!error->message[0])
        error_write(error, "%s ended before it was done, perhaps for lack of memory",
                    plan->arguments[0]);
    return WIFEXITED(status) && WEXITSTATUS(status) == WRONG_CALL_STATUS ? CHILD_WAS_CALLED_WRONGLY
                                                                         : CHILD_FAILED;
}
