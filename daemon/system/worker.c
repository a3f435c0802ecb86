#include "daemon/system/worker.h"

#include "core/memory.h"
#include "daemon/system/clock.h"

#include <assert.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static const double max_rest_s = 3600;
static const double min_look_s = 2;

struct worker {
    struct worker_job job;
    struct worker *next; /* in the list of all that have a thread */
    pthread_t thread;
    sem_t alarm;
    atomic_bool is_stopping;
    _Atomic double deadline_s;
    _Atomic pid_t thread_id;
    atomic_int niceness;
    /* As of the last look at the scheduler's counts. */
    _Atomic double looked_s, runnable_s;
    atomic_bool is_short_of_cpu;
};

/* One list for the process, so that no thread can be left out of the watchdog's round. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct worker *all_workers;
static _Thread_local struct worker *own_worker;

/* Signals would interrupt its reads and sleeps, so they go to other threads. */
static pthread_t start_thread(const char *name, void *(*run)(void *user), void *user)
{
    sigset_t blocked;
    sigset_t before;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    sigaddset(&blocked, SIGTERM);
    sigaddset(&blocked, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, user))
        abort();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_setname_np(thread, name);
    return thread;
}

void thread_start_detached(const char *name, void *(*run)(void *user), void *user)
{
    pthread_detach(start_thread(name, run, user));
}

static void rest(struct worker *worker, double seconds)
{
    double until_s = clock_steady_s(system_clock) + fmin(seconds, max_rest_s);
    struct timespec until = timespec_of(until_s);
    worker->deadline_s = until_s + worker->job.max_round_s;
    sem_clockwait(&worker->alarm, CLOCK_MONOTONIC, &until);
}

static void *run(void *user)
{
    struct worker *worker = own_worker = user;
    /* On Linux a thread has its own niceness. */
    worker->thread_id = gettid();
    id_t self = (id_t)gettid();
    int base_niceness = getpriority(PRIO_PROCESS, self);
    for (int niceness = 0;;) {
        if (niceness != worker->niceness) {
            niceness = worker->niceness;
            setpriority(PRIO_PROCESS, self, base_niceness + niceness);
        }
        /* One round answers all the wake-ups so far. */
        while (sem_trywait(&worker->alarm) == 0)
            continue;
        if (worker->is_stopping)
            break;
        worker->deadline_s = clock_steady_s(system_clock) + worker->job.max_round_s;
        double rest_s = worker->job.round(worker->job.user);
        if (rest_s > 0)
            rest(worker, rest_s);
    }
    if (worker->job.finish)
        worker->job.finish(worker->job.user);
    worker->deadline_s = INFINITY;
    return NULL;
}

struct worker *worker_start(struct worker_job job)
{
    assert(job.name && job.round && job.max_round_s > 0);
    struct worker *worker = NEW(struct worker);
    worker->job = job;
    worker->niceness = job.niceness;
    worker->deadline_s = INFINITY;
    if (job.threading == CALLERS_THREAD)
        return worker;
    sem_init(&worker->alarm, 0, 0);
    pthread_mutex_lock(&list_lock);
    worker->next = all_workers;
    all_workers = worker;
    pthread_mutex_unlock(&list_lock);
    worker->thread = start_thread(job.name, run, worker);
    return worker;
}

void worker_wake(struct worker *worker)
{
    if (worker->job.threading == CALLERS_THREAD) {
        while (!worker->is_stopping && worker->job.round(worker->job.user) <= 0)
            continue;
    } else {
        sem_post(&worker->alarm);
    }
}

void worker_set_niceness(struct worker *worker, int niceness)
{
    if (atomic_exchange(&worker->niceness, niceness) != niceness)
        worker_wake(worker);
}

void worker_ask_to_stop(struct worker *worker)
{
    worker->is_stopping = true;
    worker_wake(worker);
}

static void join(struct worker *worker)
{
    pthread_join(worker->thread, NULL);
    sem_destroy(&worker->alarm);
    pthread_mutex_lock(&list_lock);
    struct worker **link = &all_workers;
    while (*link != worker)
        link = &(*link)->next;
    *link = worker->next;
    pthread_mutex_unlock(&list_lock);
}

void worker_stop(struct worker *worker)
{
    if (!worker)
        return;
    worker_ask_to_stop(worker);
    if (worker->job.threading == OWN_THREAD)
        join(worker);
    else if (worker->job.finish)
        worker->job.finish(worker->job.user);
    free(worker);
}

void worker_allow_wait(double seconds)
{
    if (own_worker)
        own_worker->deadline_s =
            clock_steady_s(system_clock) + seconds + own_worker->job.max_round_s;
}

static double runnable_s(pid_t thread_id)
{
    char path[64], text[96] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", (int)thread_id);
    FILE *file = fopen(path, "re");
    if (file && !fgets(text, sizeof text, file))
        text[0] = 0;
    if (file)
        fclose(file);
    char *rest;
    double running_ns = strtod(text, &rest);
    return (running_ns + strtod(rest, NULL)) / 1e9;
}

bool worker_is_short_of_cpu(struct worker *worker)
{
    double now_s = clock_steady_s(system_clock);
    if (worker && now_s - worker->looked_s >= min_look_s) {
        double total_s = runnable_s(worker->thread_id);
        worker->is_short_of_cpu = total_s - worker->runnable_s > (now_s - worker->looked_s) / 2;
        worker->runnable_s = total_s;
        worker->looked_s = now_s;
    }
    return worker && worker->is_short_of_cpu;
}

bool worker_is_hung(const struct worker *worker)
{
    return worker && clock_steady_s(system_clock) > worker->deadline_s;
}

const char *workers_find_hung(double now_s)
{
    pthread_mutex_lock(&list_lock);
    const struct worker *worker = all_workers;
    while (worker && now_s <= worker->deadline_s)
        worker = worker->next;
    const char *name = worker ? worker->job.name : NULL;
    pthread_mutex_unlock(&list_lock);
    return name;
}
