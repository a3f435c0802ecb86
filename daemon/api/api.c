#include "daemon/api/api.h"

#include <stdlib.h>

enum {
    JOB_TICK_MS = 250,
};

/* Below capture in priority. A slow answer is no reason to restart the daemon, so none counts as
 * hung. Changes have one thread, which keeps them in order. */
static const struct task_queue_options queue_options[N_WORK_KINDS] = {
    [WORK_CHANGE] = {.name = "change", .n_threads = 1, .niceness = 3, .max_task_s = INFINITY},
    [WORK_LOOKUP] = {.name = "lookup", .n_threads = 2, .niceness = 3, .max_task_s = INFINITY},
    [WORK_QUERY] = {.name = "query", .n_threads = 2, .niceness = 5, .max_task_s = INFINITY},
    [WORK_JOB] = {.name = "job", .n_threads = 1, .niceness = 5, .max_task_s = INFINITY},
};

static bool is_job(const struct api_work *work)
{
    return handler_work_kind(work->request.type) == WORK_JOB;
}

static void tick_jobs(uv_timer_t *timer)
{
    const struct api *api = timer->data;
    bool has_job = false;
    for (const struct api_work *work = api->unanswered; work; work = work->next)
        if (is_job(work)) {
            has_job = true;
            work->waiting(work->user);
        }
    if (!has_job)
        uv_timer_stop(timer);
    if (api->replacing_job && !api->is_stopping)
        api->serve_next_result(api->user);
}

void api_start(struct api *api)
{
    for (size_t kind = 0; kind < N_WORK_KINDS; kind++)
        api->queues[kind] = task_queue_create(api->loop, queue_options[kind]);
    uv_timer_init(api->loop, &api->job_timer);
    uv_unref((uv_handle_t *)&api->job_timer);
    api->job_timer.data = api;
}

void api_stop(struct api *api)
{
    api->is_stopping = true;
    for (struct api_work *work = api->unanswered; work; work = work->next)
        api_cancel_work(work);
}

void api_close(struct api *api)
{
    for (size_t kind = 0; kind < N_WORK_KINDS; kind++)
        task_queue_close(api->queues[kind]);
    uv_close((uv_handle_t *)&api->job_timer, NULL);
}

static void run_work(struct task *task)
{
    struct api_work *work = (struct api_work *)task;
    work->is_running = true;
    work->reply = message_of_json(
        TOPIC_NONE, NULL, handle_request(work->api->engine, &work->request, &work->progress));
}

/* The link that points to this work, or for NULL the end of the list. */
static struct api_work **link_to(struct api *api, const struct api_work *work)
{
    struct api_work **link = &api->unanswered;
    while (*link != work)
        link = &(*link)->next;
    return link;
}

static void note_outcome(const struct api_work *work)
{
    struct api *api = work->api;
    cJSON *json = cJSON_CreateObject(), *reply = cJSON_Parse(work->reply->text);
    json_add_text(json, "request", request_name(work->request.type));
    json_add_time(json, "time", clock_wall_s(api->engine->clock));
    cJSON_AddItemToObject(json, "reply", reply);
    char **kept = json_field(reply, "replaced") ? &api->replacing_job : &api->last_job;
    free(*kept);
    *kept = json_finish(json);
    uv_timer_start(&api->job_timer, tick_jobs, JOB_TICK_MS, JOB_TICK_MS);
}

static void finish_work(struct task *task)
{
    struct api_work *work = (struct api_work *)task;
    *link_to(work->api, work) = work->next;
    if (handler_outlives_client(work->request.type))
        note_outcome(work);
    work->answered(work->user, work->reply);
    request_free(&work->request);
    free(work);
}

void api_add_work(struct api *api, struct api_work *work)
{
    work->task = (struct task){.run = run_work, .done = finish_work};
    work->api = api;
    *link_to(api, NULL) = work;
    if (api->is_stopping)
        api_cancel_work(work);
    if (is_job(work) && !uv_is_active((uv_handle_t *)&api->job_timer))
        uv_timer_start(&api->job_timer, tick_jobs, JOB_TICK_MS, JOB_TICK_MS);
    task_queue_add(api->queues[handler_work_kind(work->request.type)], &work->task);
}

void api_cancel_work(struct api_work *work)
{
    if (!handler_is_change(work->request.type))
        work->progress.is_cancelled = true;
}

size_t api_cancel_jobs(struct api *api)
{
    size_t count = 0;
    for (struct api_work *work = api->unanswered; work; work = work->next)
        if (is_job(work) && !work->progress.is_cancelled) {
            api_cancel_work(work);
            count++;
        }
    return count;
}

struct job_status api_job_status(const struct api_work *work)
{
    uint64_t done = work->progress.done;
    uint64_t total = work->progress.total;
    /* Calls that come meanwhile are done too. */
    return (struct job_status){.type = work->request.type,
                               .is_running = work->is_running,
                               .stage = work->progress.stage,
                               .done = done,
                               .total = total > done ? total : done};
}

struct daemon_status api_status(struct api *api)
{
    struct daemon_status status = {0};
    api->gather_status(api->user, &status);
    status.store = store_id(api->engine->store);
    status.time_s = clock_wall_s(api->engine->clock);
    status.last_job = api->last_job;
    status.keeps_maps = api->engine->config->map.enabled;
    for (const struct api_work *work = api->unanswered; work; work = work->next)
        if (is_job(work) && !work->progress.is_cancelled) {
            RESERVE(status.jobs, status.jobs_capacity, status.n_jobs + 1);
            status.jobs[status.n_jobs++] = api_job_status(work);
        }
    return status;
}
