/* A progress bar on standard error, if that is a terminal. */
#pragma once

struct progress {
    double total, done;
    double began_s, drawn_s;
};

struct progress progress_start(double total);
void progress_add(struct progress *progress, double amount);
/* Takes the bar away. */
void progress_clear(void);
