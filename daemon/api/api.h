/* What all clients' sessions share: the queues that their requests are worked on, and the list of
 * those under way. For the loop's thread only. */
#pragma once
#include "daemon/api/handlers.h"
#include "daemon/events/bus.h"
#include "daemon/events/task_queue.h"
#include "proto/status.h"

/* A request from when it is queued until it is answered. */
struct api_work {
    struct task task;
    struct api *api;
    struct api_work *next;
    struct request request;
    struct progress progress;
    atomic_bool is_running;
    struct message *reply;
    /* Takes over the reply. The work is freed afterwards. */
    void (*answered)(void *user, struct message *reply);
    /* Several times a second, for a job. */
    void (*waiting)(void *user);
    void *user;
};

struct api {
    uv_loop_t *loop;
    struct bus *bus;
    struct engine *engine;
    /* Fills in all but the jobs. It is quick, and never touches the disk. */
    void (*gather_status)(void *user, struct daemon_status *status);
    /* A job has made the next result, and its client has had time to hear so. The daemon is to
     * stop, and to serve that one. */
    void (*serve_next_result)(void *user);
    void *user;
    /* This is the outcome of the latest job that outlives its client, as JSON; or NULL. It is the
     * caller's to free. */
    char *last_job;

    /* Its own. */
    struct task_queue *queues[N_WORK_KINDS];
    struct api_work *unanswered; /* oldest first */
    uv_timer_t job_timer;
    bool is_stopping;
    char *replacing_job; /* It takes the place of last_job once the next result is served. */
};

/* The caller has set the fields above "Its own", and keeps it in place. */
void api_start(struct api *api);
/* Cancels all work but changes, now and from now on. */
void api_stop(struct api *api);
/* After the loop has ended, which must then run once more. */
void api_close(struct api *api);

/* Takes over the work, which was allocated, and has its request and callbacks. */
void api_add_work(struct api *api, struct api_work *work);
/* Its reply still comes. Does nothing to a change. */
void api_cancel_work(struct api_work *work);
/* Returns how many there were. */
size_t api_cancel_jobs(struct api *api);

struct job_status api_job_status(const struct api_work *work);
/* The caller frees it. */
struct daemon_status api_status(struct api *api);
