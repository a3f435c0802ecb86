#include "daemon/system/clock.h"

/* Two readings further apart than this had another thread run between them. */
static const double max_reading_s = 1e-3;

static double read_s(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double read_monotonic_s(const struct clock *clock)
{
    (void)clock;
    return read_s(CLOCK_MONOTONIC);
}

static double read_realtime_s(const struct clock *clock)
{
    (void)clock;
    return read_s(CLOCK_REALTIME);
}

static double read_zero_s(const struct clock *clock)
{
    (void)clock;
    return 0;
}

const struct clock *const system_clock = &(const struct clock){read_monotonic_s, read_realtime_s};
const struct clock *const stopped_clock = &(const struct clock){read_zero_s, read_zero_s};

double clock_wall_offset_s(const struct clock *clock)
{
    for (;;) {
        double before_s = clock_steady_s(clock);
        double wall_s = clock_wall_s(clock);
        if (clock_steady_s(clock) - before_s < max_reading_s)
            return wall_s - before_s;
    }
}

double thread_cpu_s(void)
{
    return read_s(CLOCK_THREAD_CPUTIME_ID);
}

struct timespec timespec_of(double seconds)
{
    time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)(1e9 * (seconds - (double)whole))};
}

void thread_sleep(double seconds)
{
    struct timespec duration = timespec_of(seconds > 0 ? seconds : 0);
    nanosleep(&duration, NULL);
}
