#include "daemon/app/signals.h"

#include "core/memory.h"
#include "daemon/system/clock.h"
#include "daemon/system/log.h"
#include "daemon/system/worker.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static const double max_stop_s = 20;
/* Not at once: programs such as sudo and timeout pass on a signal that was also sent directly. */
static const double max_hurried_stop_s = 1;
static const int caught_signals[] = {SIGHUP, SIGTERM, SIGINT};

/* All that a signal handler may touch. */
static sem_t arrived;
static atomic_bool has_reload;
static atomic_int n_stops;

static pthread_mutex_t listener_lock = PTHREAD_MUTEX_INITIALIZER;
static struct signal_listener listener; /* all zeros once it is released */
static atomic_bool hangup_reloads;

static void note_signal(int number)
{
    int interrupted_errno = errno;
    if (number == SIGHUP && hangup_reloads)
        has_reload = true;
    else
        n_stops++;
    sem_post(&arrived);
    errno = interrupted_errno;
}

static void tell(void (*const *callback)(void *user))
{
    pthread_mutex_lock(&listener_lock);
    if (*callback)
        (*callback)(listener.user);
    pthread_mutex_unlock(&listener_lock);
}

static void wait_for_deadline(void)
{
    double deadline_s = clock_steady_s(system_clock) + max_stop_s;
    for (double now_s; (now_s = clock_steady_s(system_clock)) < deadline_s;) {
        if (n_stops > 1)
            deadline_s = fmin(deadline_s, now_s + max_hurried_stop_s);
        struct timespec until = timespec_of(deadline_s);
        sem_clockwait(&arrived, CLOCK_MONOTONIC, &until);
    }
}

static void *take_signals(void *user)
{
    while (!n_stops) {
        sem_wait(&arrived);
        if (atomic_exchange(&has_reload, false))
            tell(&listener.reload);
    }
    tell(&listener.stop);
    wait_for_deadline();
    pthread_mutex_lock(&listener_lock);
    if (listener.give_up) {
        int status = listener.give_up(listener.user);
        log_flush();
        _exit(status);
    }
    pthread_mutex_unlock(&listener_lock);
    return user;
}

static void begin_to_catch(void)
{
    sem_init(&arrived, 0, 0);
    thread_start_detached("stop", take_signals, NULL);
    for (size_t i = 0; i < COUNT_OF(caught_signals); i++)
        sigaction(caught_signals[i],
                  &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART}, NULL);
}

void signals_catch(struct signal_listener new_listener)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_mutex_lock(&listener_lock);
    listener = new_listener;
    pthread_mutex_unlock(&listener_lock);
    hangup_reloads = new_listener.reload;
    pthread_once(&once, begin_to_catch);
    if (n_stops)
        tell(&listener.stop);
}

bool signals_have_stopped(void)
{
    return n_stops;
}

void signals_release(void)
{
    pthread_mutex_lock(&listener_lock);
    listener = (struct signal_listener){0};
    pthread_mutex_unlock(&listener_lock);
}
