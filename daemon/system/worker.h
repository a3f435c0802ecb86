/* Does one job in rounds until it is stopped, as a rule on a named thread of its own. Every such
 * thread is watched: see workers_find_hung. */
#pragma once
#include <stdbool.h>

struct worker;

enum threading {
    OWN_THREAD,
    /* The rounds run within worker_wake, so that the same input gives the same output. */
    CALLERS_THREAD,
};

struct worker_job {
    const char *name; /* up to 15 characters, and never freed */
    enum threading threading;
    int niceness;
    double max_round_s; /* it counts as hung if one round takes longer */
    /* Does a piece of the work. Returns how long to rest, which worker_wake cuts short. */
    double (*round)(void *user);
    void (*finish)(void *user); /* after the last round, on the same thread; may be NULL */
    void *user;
};

struct worker *worker_start(struct worker_job job);

/* Any thread. It takes no lock, and does not wait for a worker that has its own thread. */
void worker_wake(struct worker *worker);

/* From its next round on. Only a process with the privilege can lower it again. */
void worker_set_niceness(struct worker *worker, int niceness);

/* Does not wait. */
void worker_ask_to_stop(struct worker *worker);
/* Waits for the thread, and frees it. Accepts NULL. */
void worker_stop(struct worker *worker);

/* Before a wait that is known to end: gives the calling thread's round this much longer. */
void worker_allow_wait(double seconds);

/* Whether its thread has lately been running or waiting for a core for most of the time, and so not
 * waiting for a disk. Accepts NULL. */
bool worker_is_short_of_cpu(struct worker *worker);

/* Accepts NULL. */
bool worker_is_hung(const struct worker *worker);
/* The name of a worker that is hung at this time of the system's steady clock, or NULL. */
const char *workers_find_hung(double now_s);

/* Starts a thread that no signal interrupts, that nothing watches, and that ends with the process.
 */
void thread_start_detached(const char *name, void *(*run)(void *user), void *user);
