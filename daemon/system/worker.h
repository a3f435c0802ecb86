/* A named thread that does one job until it is stopped, and shows the watchdog that it is alive. */
#pragma once
#include <stdbool.h>

struct worker;

struct worker_job {
    const char *name; /* up to 15 characters */
    int niceness;
    double patience_s; /* it counts as hung if one round takes longer */
    /* Does a piece of the work. Returns how long to rest, which worker_wake cuts short. */
    double (*round)(void *user);
    void (*finish)(void *user); /* on the thread, after the last round; may be NULL */
    void *user;
};

struct worker *worker_start(struct worker_job job);

/* Accepts NULL. */
void worker_wake(struct worker *worker);

/* Does not wait. */
void worker_ask_to_stop(struct worker *worker);
bool worker_has_stopped(const struct worker *worker);
/* Waits for the thread, and frees it. Accepts NULL. */
void worker_stop(struct worker *worker);

/* Does one long task on a thread of this niceness, and waits for it. */
void worker_do(int niceness, void (*task)(void *user), void *user);

/* Accepts NULL. */
bool worker_is_hung(const struct worker *worker);
