/* Works on numbered items side by side, and hands over what each gives in the order of the items,
 * so that the outcome is the same however many threads there are. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

struct jobs;

struct jobs_plan {
    size_t n_items, n_threads;
    bool has_one_core; /* The work then stands still while a piece of it is being dealt with. */
    void (*work)(void *user, struct jobs *jobs, size_t item);
    void (*discard)(void *piece); /* that was never taken */
    void *user;
};

struct jobs *jobs_start(struct jobs_plan plan);

/* From `work`. Waits while too much has been given and not taken. Returns false once the work is no
 * longer wanted. */
bool jobs_give(struct jobs *jobs, size_t item, void *piece, size_t bytes);

/* The next piece of the item at hand; or NULL once that is done, whereupon the next is at hand. */
void *jobs_take(struct jobs *jobs);

/* At any time. */
void jobs_finish(struct jobs *jobs);
