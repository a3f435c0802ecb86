#include "daemon/cli/progress_bar.h"

#include "daemon/system/child.h"
#include "daemon/system/clock.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static const double redraw_s = 0.1;
static const char full_bar[] = "########################################";

static void draw(struct progress *progress)
{
    struct progress_bar *bar = (struct progress_bar *)progress;
    double now_s = clock_steady_s(system_clock);
    if (progress->stage != bar->stage) {
        bar->began_s = bar->stage ? now_s : bar->began_s;
        bar->stage = progress->stage;
        /* Nothing is done yet that could be drawn, so the first advance need not wait. */
        bar->drawn_s = -INFINITY;
    } else if (now_s < bar->drawn_s + redraw_s) {
        return;
    } else {
        bar->drawn_s = now_s;
    }
    if (child_tell_progress(progress) || !progress->total)
        return;
    double share = fmin((double)progress->done / (double)progress->total, 1);
    int width = (int)sizeof full_bar - 1;
    if (share > 0 && isatty(STDERR_FILENO))
        fprintf(stderr, "\r[%-*.*s] %3.0f%%, %.0f s left %s\033[K", width, (int)(share * width),
                full_bar, 100 * share, (now_s - bar->began_s) * (1 - share) / share,
                bar->stage ? bar->stage : "");
}

void progress_bar_start(struct progress_bar *bar)
{
    *bar = (struct progress_bar){.progress = {.advanced = draw},
                                 .began_s = clock_steady_s(system_clock)};
}

void progress_bar_clear(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}
