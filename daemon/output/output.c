#include "daemon/output/output.h"

#include "core/memory.h"
#include "daemon/output/driver.h"
#include "daemon/output/firing.h"
#include "daemon/output/lifetime.h"
#include "daemon/system/clock.h"
#include "daemon/system/log.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* This covers the converters and the USB transfers of a speaker and a microphone. */
static const double hardware_latency_s = 0.01;
static const double first_retry_s = 0.1, max_retry_s = 3;
/* The kernel takes 5 s for each question that a USB device does not answer. */
static const double max_round_s = 30;

struct output {
    atomic_int n_references;
    struct output_config config;
    struct device_request request;
    char sysfs[TEXT_BYTES];
    const struct driver *driver; /* It is NULL for a pretended output. */
    enum output_logging logging;
    _Atomic double last_fired_s;
    atomic_bool has_tried, has_closed;

    /* Nothing that can wait is done with this lock held. */
    pthread_mutex_t lock;
    void *device; /* Only the keeper changes it. */
    struct firing *firing;
    struct error fault;
    bool is_retired;
    double *fired_s; /* It is a ring of the latest max_per_minute firings. */
    int oldest;

    /* The keeper's own. */
    double retry_s;
};

static const struct driver *driver_for(const struct output_config *config)
{
    return config->port[0] ? &port_driver : &speaker_driver;
}

struct output *output_create(const struct output_config *config, struct error *error)
{
    struct stimulus *stimulus = NULL;
    if (config->device[0] && !(stimulus = stimulus_create(config, error)))
        return NULL;
    struct output *self = NEW(struct output);
    self->n_references = 1;
    self->config = *config;
    self->request = (struct device_request){
        .config = &self->config, .stimulus = stimulus, .sysfs = self->sysfs};
    self->last_fired_s = -INFINITY;
    pthread_mutex_init(&self->lock, NULL);
    self->fired_s = NEW_ARRAY(double, (size_t)config->max_per_minute);
    for (int i = 0; i < config->max_per_minute; i++)
        self->fired_s[i] = -INFINITY;
    self->retry_s = first_retry_s;
    return self;
}

struct output *output_share(struct output *self)
{
    self->n_references++;
    return self;
}

void output_release(struct output *self)
{
    if (!self || --self->n_references)
        return;
    stimulus_destroy(self->request.stimulus);
    pthread_mutex_destroy(&self->lock);
    free(self->fired_s);
    free(self);
}

bool outputs_are_alike(const struct output *a, const struct output *b)
{
    return output_configs_equal(&a->config, &b->config) &&
           (!a->request.stimulus || stimuli_equal(a->request.stimulus, b->request.stimulus));
}

const char *output_name(const struct output *self)
{
    return self->config.name.text;
}

static double duration_s(const struct output *self)
{
    const struct stimulus *stimulus = self->request.stimulus;
    return stimulus ? (double)stimulus_n_frames(stimulus) / stimulus_rate_hz(stimulus)
                    : self->config.duration_ms / 1e3;
}

double output_audible_s(const struct output *self)
{
    double buffer_ms = self->request.stimulus ? self->config.buffer_ms : 0;
    return MAX_START_LAG_S + hardware_latency_s + duration_s(self) +
           (buffer_ms + self->config.echo_ms) / 1e3;
}

double output_last_fired_s(const struct output *self)
{
    return self->last_fired_s;
}

bool output_check(const struct output_config *config, const char *sysfs, struct error *remark,
                  struct source_failure *failure)
{
    *failure = (struct source_failure){.health = HEALTH_REFUSED};
    struct output *self = output_create(config, &failure->error);
    if (!self)
        return false;
    snprintf(self->sysfs, sizeof self->sysfs, "%s", sysfs);
    double duration_ms = 1e3 * duration_s(self);
    if (self->request.stimulus)
        error_write(remark, "%.200s, channel %d, %u Hz, %.400s for %g ms", config->device,
                    config->channel, stimulus_rate_hz(self->request.stimulus), config->sound,
                    duration_ms);
    else if (config->kind == OUTPUT_LINE)
        error_write(remark, "%.200s, %s for %g ms", config->port,
                    config->line == LINE_RTS ? "RTS" : "DTR", duration_ms);
    else
        error_write(remark, "%.200s, byte %g at %d baud", config->port, config->byte, config->baud);
    bool is_usable = driver_for(config)->check(&self->request, failure);
    output_release(self);
    return is_usable;
}

bool output_is_well(struct output *self, struct error *cause)
{
    pthread_mutex_lock(&self->lock);
    bool is_well = !self->is_retired && !self->fault.message[0];
    if (!is_well)
        error_write(cause, "output %s: %.700s", output_name(self),
                    self->is_retired ? "it has been changed or removed" : self->fault.message);
    pthread_mutex_unlock(&self->lock);
    return is_well;
}

static void count_firing(struct output *self, double fired_s)
{
    self->last_fired_s = self->fired_s[self->oldest] = fired_s;
    self->oldest = (self->oldest + 1) % self->config.max_per_minute;
}

void output_succeed(struct output *self, struct output *earlier)
{
    pthread_mutex_lock(&earlier->lock);
    int n_kept = earlier->config.max_per_minute;
    for (int i = 0; i < n_kept; i++)
        count_firing(self, earlier->fired_s[(earlier->oldest + i) % n_kept]);
    pthread_mutex_unlock(&earlier->lock);
}

/* Returns DELIVERY_PENDING if the output may fire. */
static enum delivery judge(const struct output *self, double now_s, double latest_s)
{
    if (self->is_retired || (self->driver && !self->device))
        return DELIVERY_FAILED;
    if (self->firing || now_s < self->last_fired_s + duration_s(self) ||
        now_s < self->fired_s[self->oldest] + 60)
        return DELIVERY_TOO_OFTEN;
    return now_s > latest_s ? DELIVERY_TOO_LATE : DELIVERY_PENDING;
}

struct firing *output_fire(struct output *self, double heard_s)
{
    pthread_mutex_lock(&self->lock);
    double now_s = self->driver ? clock_steady_s(system_clock) : heard_s;
    double latest_s = heard_s + self->config.max_delay_ms / 1e3;
    struct firing *firing = firing_create(heard_s, now_s);
    enum delivery delivery = judge(self, now_s, latest_s);
    if (delivery == DELIVERY_PENDING)
        count_firing(self, now_s);
    if (delivery == DELIVERY_PENDING && self->driver) {
        self->driver->fire(self->device, latest_s);
        self->firing = firing_share(firing);
        worker_wake(self->request.keeper);
    } else {
        firing_settle(firing, delivery == DELIVERY_PENDING ? DELIVERY_PRETENDED : delivery, NAN);
    }
    pthread_mutex_unlock(&self->lock);
    return firing;
}

/* Publishes the device, or NULL, and its fault. The log has each change once. */
static void set_state(struct output *self, void *device, const struct error *fault)
{
    pthread_mutex_lock(&self->lock);
    bool is_news =
        self->logging == OUTPUT_LOGGED && strcmp(self->fault.message, fault->message) != 0;
    self->device = device;
    self->fault = *fault;
    pthread_mutex_unlock(&self->lock);
    if (fault->message[0] && is_news)
        log_warning("[output %s]: %s", output_name(self), fault->message);
    else if (is_news && self->has_tried)
        log_info("[output %s]: it works again", output_name(self));
}

static struct firing *current_firing(struct output *self)
{
    pthread_mutex_lock(&self->lock);
    struct firing *firing = self->firing;
    pthread_mutex_unlock(&self->lock);
    return firing;
}

bool output_is_on(struct output *self)
{
    return current_firing(self);
}

/* A firing that nothing has confirmed by now has failed. */
static void end_firing(struct output *self)
{
    pthread_mutex_lock(&self->lock);
    if (self->firing)
        firing_settle(self->firing, DELIVERY_FAILED, NAN);
    firing_release(self->firing);
    self->firing = NULL;
    pthread_mutex_unlock(&self->lock);
}

static void tend(struct output *self, struct device_report *report)
{
    /* The report is of this firing only if the firing came first. */
    struct firing *firing = current_firing(self);
    void *device = self->device;
    self->driver->tend(device, report);
    set_state(self, report->is_lost ? NULL : device, &report->fault);
    if (firing && report->delivery != DELIVERY_PENDING)
        firing_settle(firing, report->delivery, report->began_s);
    if (report->is_lost || (firing && report->is_over))
        end_firing(self);
    if (report->is_lost)
        self->driver->close(device);
}

static double next_retry_s(struct output *self)
{
    double rest_s = self->retry_s;
    self->retry_s = fmin(2 * rest_s, max_retry_s);
    return rest_s;
}

static double keep(void *user)
{
    struct output *self = user;
    if (output_is_on(self) || self->device) {
        struct device_report report = {0};
        tend(self, &report);
        return report.is_lost ? next_retry_s(self) : report.rest_s;
    }
    struct source_failure failure;
    void *device = self->driver->open(&self->request, &failure);
    set_state(self, device, device ? &(struct error){0} : &failure.error);
    self->has_tried = true;
    if (!device)
        return next_retry_s(self);
    self->retry_s = first_retry_s;
    return 0;
}

static void close_device(void *user)
{
    struct output *self = user;
    if (self->device && current_firing(self))
        tend(self, &(struct device_report){0});
    if (self->device)
        self->driver->close(self->device);
    end_firing(self);
    self->has_closed = true;
}

void output_start(struct output *self, const char *sysfs, enum output_logging logging)
{
    self->logging = logging;
    snprintf(self->sysfs, sizeof self->sysfs, "%s", sysfs);
    self->driver = driver_for(&self->config);
    error_write(&self->fault, "it is being opened");
    /* The keeper's round begins by taking the lock, and so finds request.keeper set. */
    pthread_mutex_lock(&self->lock);
    self->request.keeper = worker_start((struct worker_job){.name = "output",
                                                            .max_round_s = max_round_s,
                                                            .round = keep,
                                                            .finish = close_device,
                                                            .user = self});
    pthread_mutex_unlock(&self->lock);
}

void output_retire(struct output *self)
{
    pthread_mutex_lock(&self->lock);
    self->is_retired = true;
    pthread_mutex_unlock(&self->lock);
    if (self->driver)
        worker_ask_to_stop(self->request.keeper);
}

bool output_is_changing(const struct output *self)
{
    return self->driver && !(self->is_retired ? self->has_closed : self->has_tried);
}

void output_finish(struct output *self)
{
    worker_stop(self->request.keeper);
    output_release(self);
}
