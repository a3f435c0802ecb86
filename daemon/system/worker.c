#include "daemon/system/worker.h"

#include "core/memory.h"
#include "daemon/system/clock.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static const double max_rest_s = 3600;

struct worker {
    struct worker_job job;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t alarm;
    bool woken; /* under the lock */
    atomic_bool stopping, stopped;
    _Atomic double deadline_s;
};

static void rest(struct worker *worker, double seconds)
{
    double until_s = clock_steady_s() + fmin(seconds, max_rest_s);
    struct timespec until = clock_timespec(until_s);
    worker->deadline_s = until_s + worker->job.patience_s;
    pthread_mutex_lock(&worker->lock);
    while (!worker->woken && pthread_cond_timedwait(&worker->alarm, &worker->lock, &until) == 0)
        continue;
    worker->woken = false;
    pthread_mutex_unlock(&worker->lock);
}

static void *run(void *user)
{
    struct worker *worker = user;
    pthread_setname_np(pthread_self(), worker->job.name);
    /* On Linux a thread has its own niceness. */
    id_t self = (id_t)gettid();
    setpriority(PRIO_PROCESS, self, getpriority(PRIO_PROCESS, self) + worker->job.niceness);
    while (!worker->stopping) {
        worker->deadline_s = clock_steady_s() + worker->job.patience_s;
        double rest_s = worker->job.round(worker->job.user);
        if (rest_s > 0)
            rest(worker, rest_s);
    }
    if (worker->job.finish)
        worker->job.finish(worker->job.user);
    worker->stopped = true;
    return NULL;
}

struct worker *worker_start(struct worker_job job)
{
    struct worker *worker = NEW(struct worker);
    worker->job = job;
    worker->deadline_s = clock_steady_s() + job.patience_s;
    pthread_mutex_init(&worker->lock, NULL);
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&worker->alarm, &steady);

    /* Signals are the loop's business, and must not interrupt reads here. */
    sigset_t blocked;
    sigset_t before;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    sigaddset(&blocked, SIGTERM);
    sigaddset(&blocked, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    if (pthread_create(&worker->thread, NULL, run, worker))
        abort();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return worker;
}

void worker_wake(struct worker *worker)
{
    if (!worker)
        return;
    pthread_mutex_lock(&worker->lock);
    worker->woken = true;
    pthread_cond_signal(&worker->alarm);
    pthread_mutex_unlock(&worker->lock);
}

void worker_ask_to_stop(struct worker *worker)
{
    worker->stopping = true;
    worker_wake(worker);
}

bool worker_has_stopped(const struct worker *worker)
{
    return worker->stopped;
}

void worker_stop(struct worker *worker)
{
    if (!worker)
        return;
    worker_ask_to_stop(worker);
    pthread_join(worker->thread, NULL);
    pthread_cond_destroy(&worker->alarm);
    pthread_mutex_destroy(&worker->lock);
    free(worker);
}

static double do_nothing(void *user)
{
    (void)user;
    return INFINITY;
}

void worker_do(int niceness, void (*task)(void *user), void *user)
{
    worker_stop(worker_start((struct worker_job){.name = "task",
                                                 .niceness = niceness,
                                                 .patience_s = 0,
                                                 .round = do_nothing,
                                                 .finish = task,
                                                 .user = user}));
}

bool worker_is_hung(const struct worker *worker)
{
    return worker && !worker->stopped && clock_steady_s() > worker->deadline_s;
}
