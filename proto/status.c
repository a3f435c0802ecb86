#include "proto/status.h"

#include "core/memory.h"

#include <stdio.h>
#include <stdlib.h>

void daemon_status_add_disk(struct daemon_status *status, const char *host, double free_mb)
{
    RESERVE(status->disks, status->disks_capacity, status->n_disks + 1);
    struct host_disk *disk = &status->disks[status->n_disks++];
    snprintf(disk->host, sizeof disk->host, "%s", host);
    disk->free_mb = free_mb;
}

void daemon_status_free(struct daemon_status *status)
{
    free(status->cages.items);
    free(status->disks);
    free(status->jobs);
}

static void add_job(cJSON *json, const struct job_status *job)
{
    json_add_text(json, "request", request_name(job->type));
    cJSON_AddBoolToObject(json, "running", job->is_running);
    json_add_text(json, "stage", job->stage);
    json_add_whole(json, "done", job->done);
    json_add_whole(json, "total", job->total);
}

void reply_add_status(cJSON *reply, const struct daemon_status *status)
{
    json_add_text(reply, "host", status->host);
    json_add_text(reply, "store", status->store);
    json_add_time(reply, "time", status->time_s);
    cJSON_AddBoolToObject(reply, "maps", status->keeps_maps);
    json_add_text(reply, "dashboard", status->dashboard_link);
    json_add_whole(reply, "last_seq", status->last_seq);
    json_add_whole(reply, "unsaved", status->n_unsaved);
    if (status->n_backups)
        json_add_whole(reply, "backups", (uint64_t)status->n_backups);
    json_add_rounded(reply, "learn_s", status->learn_cpu_s, 2);
    if (status->has_broker) {
        const struct broker_status *broker = &status->broker;
        cJSON *json = cJSON_AddObjectToObject(reply, "broker");
        cJSON_AddBoolToObject(json, "connected", broker->is_connected);
        json_add_text(json, "detail", broker->is_connected ? NULL : broker->cause.message);
        json_add_whole(json, "unsent", broker->n_unsent);
    }
    cJSON *jobs = cJSON_AddArrayToObject(reply, "jobs");
    for (size_t i = 0; i < status->n_jobs; i++)
        add_job(json_append_object(jobs), &status->jobs[i]);
    json_add_cage_reports(reply, &status->cages);
}

cJSON *progress_json(const struct request *request, const struct job_status *job)
{
    cJSON *json = reply_typed("progress", request);
    add_job(json, job);
    return json;
}
