#include "daemon/source/pipe.h"

#include "core/memory.h"
#include "daemon/system/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WAIT_MS = 100,
};
static const double max_silence_s = 1.5;

/* Closing a pipe would end its writer, so it stays open through a stall. */
struct pipe {
    struct source source;
    int fd;
    enum sample_format format;
    size_t frame_bytes;
    uint8_t *bytes;
    size_t n_bytes;
    uint64_t next_frame;
    double last_audio_s;
};

static bool read_pipe(struct source *source, struct block *block, struct source_failure *failure)
{
    struct pipe *self = (struct pipe *)source;
    *block = (struct block){.samples = block->samples};
    if (poll(&(struct pollfd){.fd = self->fd, .events = POLLIN, .revents = 0}, 1, WAIT_MS) <= 0) {
        if (clock_steady_s(system_clock) - self->last_audio_s <= max_silence_s)
            return true;
        (void)source_fail(failure, HEALTH_STALLED, "nothing is being written to the pipe");
        failure->stays_open = true;
        return false;
    }
    ssize_t got = read(self->fd, self->bytes + self->n_bytes,
                       MAX_BLOCK_FRAMES * self->frame_bytes - self->n_bytes);
    if (got < 0)
        return errno == EAGAIN ||
               source_fail(failure, HEALTH_ENDED, "cannot read the pipe: %s", strerror(errno));
    if (got == 0)
        return source_fail(failure, HEALTH_ENDED, "the pipe's writer has closed it");

    self->n_bytes += (size_t)got;
    block->n_frames = self->n_bytes / self->frame_bytes;
    block->first_frame = self->next_frame;
    block->arrival_s = self->last_audio_s = clock_steady_s(system_clock);
    int n_waiting_bytes = 0;
    ioctl(self->fd, FIONREAD, &n_waiting_bytes);
    block->backlog_s = (double)n_waiting_bytes / (double)self->frame_bytes / source->rate_hz;
    samples_decode(self->format, self->bytes, block->n_frames * (size_t)source->channels,
                   block->samples);
    self->n_bytes %= self->frame_bytes;
    memmove(self->bytes, self->bytes + block->n_frames * self->frame_bytes, self->n_bytes);
    self->next_frame += block->n_frames;
    return true;
}

static void close_pipe(struct source *source)
{
    struct pipe *self = (struct pipe *)source;
    close(self->fd);
    free(self->bytes);
    free(self);
}

bool pipe_check(const char *path, struct source_failure *failure)
{
    struct stat status;
    if (strcmp(path, "-") == 0)
        return true;
    if (stat(path, &status) != 0)
        return source_fail(failure, HEALTH_UNPLUGGED, "%.500s: %s", path, strerror(errno));
    /* A file would be read again and again, and its calls counted each time. */
    return S_ISFIFO(status.st_mode) ||
           source_fail(failure, HEALTH_REFUSED, "%.500s is not a named pipe (see mkfifo)", path);
}

struct source *pipe_open(const struct source_request *request, struct source_failure *failure)
{
    const struct source_config *config = &request->source;
    if (!pipe_check(config->name, failure))
        return NULL;
    int fd = strcmp(config->name, "-") == 0 ? dup(STDIN_FILENO)
                                            : open(config->name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) {
        (void)source_fail(failure, HEALTH_REFUSED, "%.500s: %s", config->name, strerror(errno));
        return NULL;
    }
    struct pipe *self = NEW(struct pipe);
    self->source = (struct source){.rate_hz = (uint32_t)config->rate_hz,
                                   .channels = config->channels,
                                   .read = read_pipe,
                                   .close = close_pipe};
    self->fd = fd;
    self->format = (enum sample_format)config->format;
    self->frame_bytes = sample_bytes((enum sample_format)config->format) * (size_t)config->channels;
    self->bytes = NEW_ARRAY(uint8_t, MAX_BLOCK_FRAMES * self->frame_bytes);
    self->last_audio_s = clock_steady_s(system_clock);
    return &self->source;
}
