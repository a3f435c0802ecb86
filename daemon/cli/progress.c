#include "daemon/cli/progress.h"

#include "daemon/system/clock.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static const double redraw_s = 0.1;
static const char full_bar[] = "########################################";

struct progress progress_start(double total)
{
    return (struct progress){.total = total, .began_s = clock_steady_s(system_clock)};
}

void progress_add(struct progress *progress, double amount)
{
    progress->done += amount;
    double now_s = clock_steady_s(system_clock);
    if (now_s < progress->drawn_s + redraw_s)
        return;
    progress->drawn_s = now_s;
    double share = fmin(progress->done / progress->total, 1);
    int width = (int)sizeof full_bar - 1;
    if (share > 0 && isatty(STDERR_FILENO))
        fprintf(stderr, "\r[%-*.*s] %3.0f%%, %.0f s left\033[K", width, (int)(share * width),
                full_bar, 100 * share, (now_s - progress->began_s) * (1 - share) / share);
}

void progress_clear(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}
