#pragma once
#include <time.h>

static inline double clock_read_s(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Never steps. */
static inline double clock_steady_s(void)
{
    return clock_read_s(CLOCK_MONOTONIC);
}

/* Since 1970. */
static inline double clock_wall_s(void)
{
    return clock_read_s(CLOCK_REALTIME);
}

/* What to add to the steady clock for the wall clock. */
static inline double clock_wall_offset_s(void)
{
    for (;;) { /* until no other thread has run between the readings */
        double before_s = clock_steady_s();
        double wall_s = clock_wall_s();
        if (clock_steady_s() - before_s < 1e-3)
            return wall_s - before_s;
    }
}

static inline struct timespec clock_timespec(double seconds)
{
    time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)(1e9 * (seconds - (double)whole))};
}

static inline void clock_sleep(double seconds)
{
    struct timespec duration = clock_timespec(seconds > 0 ? seconds : 0);
    nanosleep(&duration, NULL);
}
