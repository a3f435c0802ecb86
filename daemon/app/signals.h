/* SIGHUP, SIGTERM and SIGINT. A thread of its own takes them, so that a stop has a deadline however
 * the loop or the disk is stuck. */
#pragma once
#include <stdbool.h>

/* Called on that thread, and so must not wait for anything. */
struct signal_listener {
    void (*reload)(void *user); /* if NULL, SIGHUP stops */
    void (*stop)(void *user);
    /* The stop has taken 20 s, or 1 s since a second signal. Returns the status to exit with. */
    int (*give_up)(void *user);
    void *user;
};

/* If a signal to stop has come since an earlier listener was released, this one is told. */
void signals_catch(struct signal_listener listener);
/* The listener is no longer called, and the signals are ignored. */
void signals_release(void);
bool signals_have_stopped(void);
