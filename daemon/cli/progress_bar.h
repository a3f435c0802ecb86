/* A progress bar on standard error, if that is a terminal. A daemon's child tells its parent. */
#pragma once
#include "daemon/system/progress.h"

struct progress_bar {
    struct progress progress; /* first, so that it leads to the bar; advancing it draws that */
    const char *stage;        /* that began_s is for */
    double began_s, drawn_s;
};

void progress_bar_start(struct progress_bar *bar);
/* Takes it away. */
void progress_bar_clear(void);
