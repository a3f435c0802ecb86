#include "daemon/events/task_queue.h"

#include "core/memory.h"
#include "daemon/events/wakeup.h"
#include "daemon/system/handoff.h"
#include "daemon/system/worker.h"

#include <assert.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

struct task_queue {
    struct wakeup wakeup; /* first, so that its handle leads to the queue */
    struct worker **workers;
    int n_workers;
    size_t n_unfinished;
    struct handoff waiting, finished;
    pthread_mutex_t pop_lock; /* among its own threads */
};

static double run_round(void *user)
{
    struct task_queue *queue = user;
    pthread_mutex_lock(&queue->pop_lock);
    struct task *task = handoff_pop(&queue->waiting);
    pthread_mutex_unlock(&queue->pop_lock);
    if (!task)
        return INFINITY;
    task->run(task);
    handoff_push(&queue->finished, task);
    wakeup_send(&queue->wakeup);
    return 0;
}

static void finish_tasks(void *user)
{
    struct task_queue *queue = user;
    for (struct task *task; (task = handoff_pop(&queue->finished));) {
        if (!--queue->n_unfinished)
            uv_unref((uv_handle_t *)&queue->wakeup.poll);
        task->done(task);
    }
}

struct task_queue *task_queue_create(uv_loop_t *loop, struct task_queue_options options)
{
    struct task_queue *queue = NEW(struct task_queue);
    wakeup_start(&queue->wakeup, loop, finish_tasks, queue);
    uv_unref((uv_handle_t *)&queue->wakeup.poll);
    pthread_mutex_init(&queue->pop_lock, NULL);
    queue->workers = NEW_ARRAY(struct worker *, (size_t)options.n_threads);
    while (queue->n_workers < options.n_threads)
        queue->workers[queue->n_workers++] =
            worker_start((struct worker_job){.name = options.name,
                                             .niceness = options.niceness,
                                             .max_round_s = options.max_task_s,
                                             .round = run_round,
                                             .user = queue});
    return queue;
}

static void on_closed(uv_handle_t *handle)
{
    struct task_queue *queue = (struct task_queue *)handle;
    wakeup_free(&queue->wakeup);
    free(queue);
}

void task_queue_close(struct task_queue *queue)
{
    if (!queue)
        return;
    assert(!queue->n_unfinished);
    for (int i = 0; i < queue->n_workers; i++)
        worker_stop(queue->workers[i]);
    free(queue->workers);
    pthread_mutex_destroy(&queue->pop_lock);
    uv_close((uv_handle_t *)&queue->wakeup.poll, on_closed);
}

void task_queue_add(struct task_queue *queue, struct task *task)
{
    queue->n_unfinished++;
    uv_ref((uv_handle_t *)&queue->wakeup.poll);
    handoff_push(&queue->waiting, task);
    for (int i = 0; i < queue->n_workers; i++)
        worker_wake(queue->workers[i]);
}
