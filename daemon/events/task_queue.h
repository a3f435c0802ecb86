/* Does work off the loop, on threads of its own, and hands it back to the loop. Work of different
 * kinds gets different queues, so that no kind can keep another waiting. For the loop's thread. */
#pragma once
#include <uv.h>

struct task_queue;

/* Embed it. */
struct task {
    void (*run)(struct task *task);  /* on one of the queue's threads */
    void (*done)(struct task *task); /* afterwards, on the loop's; it may free the task */
};

struct task_queue_options {
    const char *name; /* of its threads; see worker_job */
    int n_threads;    /* with one, tasks run in the order given */
    int niceness;
    double max_task_s; /* a longer one counts as hung */
};

struct task_queue *task_queue_create(uv_loop_t *loop, struct task_queue_options options);

/* When all its tasks are done. The loop frees it. Accepts NULL. */
void task_queue_close(struct task_queue *queue);

/* Until it is done, it keeps the loop running. */
void task_queue_add(struct task_queue *queue, struct task *task);
