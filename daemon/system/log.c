#include "daemon/system/log.h"

#include "daemon/system/clock.h"
#include "daemon/system/systemd.h"
#include "daemon/system/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LINE_BYTES = 2048,
    MAX_FLUSH_MS = 500,
};
_Static_assert(LINE_BYTES <= PIPE_BUF, "a pipe must take a line whole or not at all");

/* The queue is a pipe: it needs no lock, and stdio can write to it too. */
static int queue_out = -1, queue_in = -1;
static atomic_bool is_writing;
static atomic_uint n_dropped;

static void write_stderr(const char *text, size_t bytes)
{
    while (bytes) {
        ssize_t count = write(STDERR_FILENO, text, bytes);
        if (count >= 0) {
            text += count;
            bytes -= (size_t)count;
        } else if (errno == EAGAIN || errno == EINTR) {
            poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, -1);
        } else {
            return;
        }
    }
}

static bool queue_has_lines(int wait_ms)
{
    return poll(&(struct pollfd){.fd = queue_out, .events = POLLIN}, 1, wait_ms) > 0;
}

static void *write_queue(void *user)
{
    for (;;) {
        queue_has_lines(-1);
        is_writing = true;
        char text[PIPE_BUF];
        for (ssize_t count; (count = read(queue_out, text, sizeof text)) > 0;)
            write_stderr(text, (size_t)count);
        unsigned n_lost = atomic_exchange(&n_dropped, 0);
        if (n_lost)
            log_warning("%u lines of the log were lost, since nothing was reading it", n_lost);
        is_writing = false;
    }
    return user;
}

void log_flush(void)
{
    for (int waited_ms = 0; waited_ms < MAX_FLUSH_MS && (queue_has_lines(0) || is_writing);
         waited_ms++)
        thread_sleep(0.001);
}

/* Or the message of a failed assertion would die in the queue. */
static void flush_on_abort(int number)
{
    (void)number;
    log_flush();
}

void log_start_queue(void)
{
    if (queue_in >= 0)
        return;
    int ends[2];
    FILE *stream = pipe2(ends, O_NONBLOCK | O_CLOEXEC) == 0 ? fdopen(ends[1], "w") : NULL;
    if (!stream)
        abort();
    queue_out = ends[0];
    queue_in = ends[1];
    /* PortAudio prints its failures from the capture threads. glibc lets stderr be assigned. */
    setvbuf(stream, NULL, _IONBF, 0);
    stderr = stream;
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = flush_on_abort, .sa_flags = SA_RESETHAND},
              NULL);
    thread_start_detached("log", write_queue, NULL);
}

__attribute__((format(printf, 3, 0))) static void
write_line(const char *priority, const char *prefix, const char *format, va_list arguments)
{
    /* On a terminal, the line replaces any progress bar. */
    const char *start = isatty(STDERR_FILENO)      ? "\r\033[K"
                        : getenv("JOURNAL_STREAM") ? priority
                                                   : "";
    char line[LINE_BYTES];
    char *next = stpcpy(stpcpy(line, start), prefix);
    vsnprintf(next, sizeof line - (size_t)(next - line), format, arguments);
    /* File names and settings must not steer the terminal. */
    for (; *next; next++)
        if ((unsigned char)*next < ' ')
            *next = '?';
    *next++ = '\n';
    if (queue_in < 0)
        write_stderr(line, (size_t)(next - line));
    else if (write(queue_in, line, (size_t)(next - line)) < 0)
        n_dropped++;
}

#define DEFINE_LOG(name, priority, prefix)                                                         \
    void name(const char *format, ...)                                                             \
    {                                                                                              \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        write_line(priority, prefix, format, arguments);                                           \
        va_end(arguments);                                                                         \
    }

DEFINE_LOG(log_info, SD_INFO, "")
DEFINE_LOG(log_warning, SD_WARNING, LOG_WARNING_PREFIX)
DEFINE_LOG(log_error, SD_ERR, LOG_ERROR_PREFIX)
