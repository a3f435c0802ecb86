/* Time. Whatever decides by it is given a clock, so that a test can let days pass at once. */
#pragma once
#include <time.h>

struct clock {
    double (*steady_s)(const struct clock *clock);
    double (*wall_s)(const struct clock *clock);
};

extern const struct clock *const system_clock;
/* Always reads 0, so that nothing ever falls due by time alone. */
extern const struct clock *const stopped_clock;

/* Never steps, and counts from no particular time. */
static inline double clock_steady_s(const struct clock *clock)
{
    return clock->steady_s(clock);
}

/* Since 1970. It steps when it is set. */
static inline double clock_wall_s(const struct clock *clock)
{
    return clock->wall_s(clock);
}

/* What to add to the steady time for the wall time. */
double clock_wall_offset_s(const struct clock *clock);

/* The processor time that the calling thread has used. */
double thread_cpu_s(void);

/* Really waits, whichever clock is in use. */
void thread_sleep(double seconds);

struct timespec timespec_of(double seconds);
