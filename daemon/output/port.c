/* A serial port's line or byte. This uses termios, because libserialport opens only what it finds
 * in /sys/class/tty, and so no pseudo-terminal. */
#include "core/memory.h"
#include "daemon/output/driver.h"
#include "daemon/system/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

static const double look_s = 0.2; /* An idle port is checked this often for an unplug. */
static const double drain_look_s = 0.001;
static const double max_drain_s = 0.1; /* A byte takes 8 ms at the lowest speed. */

static const struct {
    int baud;
    speed_t code;
} speeds[] = {
    {1200, B1200},       {2400, B2400},       {4800, B4800},       {9600, B9600},
    {19200, B19200},     {38400, B38400},     {57600, B57600},     {115200, B115200},
    {230400, B230400},   {460800, B460800},   {500000, B500000},   {921600, B921600},
    {1000000, B1000000}, {2000000, B2000000}, {3000000, B3000000}, {4000000, B4000000},
};

struct port {
    const struct output_config *config;
    int fd;
    /* The thread that fires owns the rest in PHASE_OFF, and the keeper in the other phases. */
    _Atomic enum phase phase;
    _Atomic enum delivery delivery;
    _Atomic double began_s;
    double latest_s;
    int write_errno;
};

/* Returns B0 for a line, and for a baud that there is no code for. */
static speed_t speed_of(const struct output_config *config)
{
    for (size_t i = 0; config->kind == OUTPUT_BYTE && i < COUNT_OF(speeds); i++)
        if (speeds[i].baud == config->baud)
            return speeds[i].code;
    return B0;
}

static bool explain(const char *path, int number, struct source_failure *failure)
{
    if (number == EPERM)
        return source_fail(
            failure, HEALTH_REFUSED,
            "the service's sandbox does not allow %.200s; run \"squeakd check "
            "--sandbox\" and do as its first lines say, or restart the service if the port was plugged in after it started",
            path);
    if (number == EACCES)
        return source_fail(failure, HEALTH_REFUSED,
                           "no permission to open %.200s; the user must be in the group "
                           "\"dialout\", and for the service \"squeakd check --sandbox\" says how",
                           path);
    if (number == EBUSY || number == EWOULDBLOCK)
        return source_fail(failure, HEALTH_BUSY, "cannot open %.200s: it is in use", path);
    if (number == ENOTTY)
        return source_fail(failure, HEALTH_REFUSED, "%.200s is not a serial port", path);
    return source_fail(failure, HEALTH_UNPLUGGED, "cannot open %.200s: %s", path, strerror(number));
}

/* Opening the port would raise its lines, so this only looks at its file. */
static bool check_port(const struct device_request *request, struct source_failure *failure)
{
    const struct output_config *config = request->config;
    if (config->kind == OUTPUT_BYTE && speed_of(config) == B0)
        return source_fail(failure, HEALTH_REFUSED,
                           "baud is %d, which is no standard speed such as 9600 or 115200",
                           config->baud);
    struct stat status;
    if (stat(config->port, &status) != 0)
        return explain(config->port, errno, failure);
    if (!S_ISCHR(status.st_mode))
        return explain(config->port, ENOTTY, failure);
    return access(config->port, R_OK | W_OK) == 0 || explain(config->port, errno, failure);
}

static bool send_byte(const struct port *self, double value)
{
    unsigned char byte = (unsigned char)value;
    return write(self->fd, &byte, 1) == 1;
}

static bool set_line(const struct port *self, bool is_on)
{
    int line = self->config->line == LINE_RTS ? TIOCM_RTS : TIOCM_DTR;
    return ioctl(self->fd, is_on ? TIOCMBIS : TIOCMBIC, &line) == 0;
}

static bool turn_off(const struct port *self)
{
    if (self->config->kind == OUTPUT_LINE)
        return set_line(self, false);
    return isnan(self->config->off_byte) || send_byte(self, self->config->off_byte);
}

static bool is_drained(const struct port *self)
{
    int n_waiting;
    return ioctl(self->fd, TIOCOUTQ, &n_waiting) == 0 && n_waiting == 0;
}

/* With HUPCL the kernel drops the lines when the process dies. It raises them at every opening
 * unless the speed that the port was left with is B0, so a line's port gets that speed. */
static bool set_up(const struct port *self)
{
    struct termios modes;
    if (tcgetattr(self->fd, &modes) != 0)
        return false;
    cfmakeraw(&modes);
    modes.c_iflag &= ~(tcflag_t)IXOFF;
    modes.c_cflag = (modes.c_cflag & ~(tcflag_t)(CRTSCTS | CSTOPB)) | CLOCAL | HUPCL;
    return cfsetspeed(&modes, speed_of(self->config)) == 0 &&
           tcsetattr(self->fd, TCSANOW, &modes) == 0;
}

static bool start(struct port *self, struct source_failure *failure)
{
    const struct output_config *config = self->config;
    self->fd = open(config->port, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (self->fd < 0 || flock(self->fd, LOCK_EX | LOCK_NB) != 0)
        return explain(config->port, errno, failure);
    /* The opening may have raised the line, so nothing slower comes before this. */
    if (config->kind == OUTPUT_LINE && !turn_off(self))
        return source_fail(failure, HEALTH_REFUSED, "%.200s has no line that can be set: %s",
                           config->port, strerror(errno));
    if (!set_up(self))
        return explain(config->port, errno, failure);
    /* The keeper times both edges of a line. Without the privilege it only does so less well. */
    if (config->kind == OUTPUT_LINE)
        pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){1});
    thread_sleep(config->settle_ms / 1e3);
    if (poll(&(struct pollfd){.fd = self->fd, .events = POLLOUT}, 1, 0) == 0)
        return source_fail(failure, HEALTH_STALLED, "%.200s takes no more bytes", config->port);
    return turn_off(self) || source_fail(failure, HEALTH_STALLED, "cannot write to %.200s: %s",
                                         config->port, strerror(errno));
}

static void *open_port(const struct device_request *request, struct source_failure *failure)
{
    if (!check_port(request, failure))
        return NULL;
    struct port *self = NEW(struct port);
    self->config = request->config;
    if (start(self, failure))
        return self;
    if (self->fd >= 0)
        close(self->fd);
    free(self);
    return NULL;
}

/* A byte is written at once, as that cannot block. Setting a line waits for a USB transfer, for
 * seconds if the adapter hangs, so that is left to the keeper. */
static void fire_port(void *device, double latest_s)
{
    struct port *self = device;
    self->delivery = DELIVERY_PENDING;
    if (self->config->kind == OUTPUT_LINE) {
        double lag_s = self->config->heard_in[0] ? MAX_START_LAG_S : INFINITY;
        self->latest_s = fmin(latest_s, clock_steady_s(system_clock) + lag_s);
        self->phase = PHASE_ASKED;
        return;
    }
    self->began_s = clock_steady_s(system_clock);
    self->write_errno = send_byte(self, self->config->byte) ? 0 : errno;
    self->phase = PHASE_ON;
}

static bool raise_line(struct port *self)
{
    if (clock_steady_s(system_clock) > self->latest_s) {
        self->delivery = DELIVERY_TOO_LATE;
        self->phase = PHASE_OFF;
        return true;
    }
    if (!set_line(self, true))
        return false;
    self->began_s = clock_steady_s(system_clock);
    self->delivery = DELIVERY_DELIVERED;
    self->phase = PHASE_ON;
    return true;
}

/* A byte is delivered once the driver has passed it on. This sets errno when it fails. */
static bool keep_on(struct port *self, double *rest_s)
{
    double on_s = clock_steady_s(system_clock) - self->began_s;
    if (self->delivery == DELIVERY_PENDING && (self->write_errno || !is_drained(self))) {
        *rest_s = drain_look_s;
        errno = self->write_errno ? self->write_errno : EAGAIN;
        return !self->write_errno && on_s < max_drain_s;
    }
    self->delivery = DELIVERY_DELIVERED;
    double left_s = self->config->duration_ms / 1e3 - on_s;
    if (left_s > 0) {
        *rest_s = fmin(left_s, look_s);
        return true;
    }
    if (!turn_off(self))
        return false;
    self->phase = PHASE_OFF;
    return true;
}

static void tend_port(void *device, struct device_report *report)
{
    struct port *self = device;
    report->rest_s = look_s;
    bool works = (self->phase != PHASE_ASKED || raise_line(self)) &&
                 (self->phase != PHASE_ON || keep_on(self, &report->rest_s));
    if (!works)
        error_write(&report->fault, "cannot write to %.200s: %s", self->config->port,
                    errno == EAGAIN ? "it takes no more bytes" : strerror(errno));
    if (poll(&(struct pollfd){.fd = self->fd}, 1, 0) > 0)
        error_write(&report->fault, "%.200s has gone", self->config->port);
    report->is_lost = report->fault.message[0];
    report->is_over = self->phase == PHASE_OFF;
    report->delivery = self->delivery;
    report->began_s = self->began_s;
}

/* A byte that is left waiting would fire the output at some later time, and would make close()
 * wait for half a minute. */
static void drop_unsent(const struct port *self)
{
    if (!is_drained(self))
        tcflush(self->fd, TCOFLUSH);
}

static void close_port(void *device)
{
    struct port *self = device;
    drop_unsent(self);
    turn_off(self);
    double until_s = clock_steady_s(system_clock) + max_drain_s;
    while (!is_drained(self) && clock_steady_s(system_clock) < until_s)
        thread_sleep(drain_look_s);
    drop_unsent(self);
    close(self->fd);
    free(self);
}

const struct driver port_driver = {.check = check_port,
                                   .open = open_port,
                                   .fire = fire_port,
                                   .tend = tend_port,
                                   .close = close_port};
