#include "proto/status.h"

#include "core/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_DAYS_LEFT = 36500,
};

void daemon_status_add_disk(struct daemon_status *status, const char *host, double free_mb)
{
    RESERVE(status->disks, status->disks_capacity, status->n_disks + 1);
    struct host_disk *disk = &status->disks[status->n_disks++];
    snprintf(disk->host, sizeof disk->host, "%s", host);
    disk->free_mb = free_mb;
}

struct size_text {
    char text[32];
};

static struct size_text size_text_of(double size_mb)
{
    const char *unit = size_mb < 1e3 ? "MB" : size_mb < 1e6 ? "GB" : "TB";
    double size = size_mb / (size_mb < 1e3 ? 1 : size_mb < 1e6 ? 1e3 : 1e6);
    struct size_text words;
    snprintf(words.text, sizeof words.text, "%.*f %s", size < 10 ? 1 : 0, size, unit);
    return words;
}

char *disk_outlook_sentence(struct disk_outlook outlook)
{
    if (isnan(outlook.free_mb))
        return memory_text("The free space of the disk is not known.");
    struct size_text room = size_text_of(outlook.free_mb);
    double days = outlook.days_left;
    if (days <= 0)
        return memory_format("The disk has %s free, and is down to its reserve: no audio is kept.",
                             room.text);
    if (isnan(days) || isnan(outlook.growth_mb_per_day))
        return memory_format("The disk has %s free. How long that lasts is not known yet; "
                             "that takes an hour of listening.",
                             room.text);
    char time[32] = "over ten years";
    if (days < 2.0 / 24)
        snprintf(time, sizeof time, "under two hours");
    else if (days < 2)
        snprintf(time, sizeof time, "about %.0f hours", 24 * days);
    else if (days < 3653)
        snprintf(time, sizeof time, "about %.0f days", days);
    return memory_format("The disk has %s free, fills by %s a day, and will last %s.", room.text,
                         size_text_of(outlook.growth_mb_per_day).text, time);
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

/* JSON has no infinity, and null means unknown. */
static void add_disk_outlook(cJSON *json, struct disk_outlook outlook)
{
    json_add_rounded(json, "free_mb", outlook.free_mb, 0);
    json_add_rounded(json, "growth_mb_per_day", outlook.growth_mb_per_day, 1);
    json_add_rounded(
        json, "days_left",
        outlook.days_left > MAX_DAYS_LEFT ? MAX_DAYS_LEFT : ceil(100 * outlook.days_left) / 100, 2);
}

struct disk_outlook reply_disk_outlook(const cJSON *reply)
{
    const cJSON *json = json_field(reply, "disk");
    return (struct disk_outlook){json_number(json, "free_mb"),
                                 json_number(json, "growth_mb_per_day"),
                                 json_number(json, "days_left")};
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
    add_disk_outlook(cJSON_AddObjectToObject(reply, "disk"), status->outlook);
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
    if (status->last_job)
        cJSON_AddRawToObject(reply, "last_job", status->last_job);
    json_add_cage_reports(reply, &status->cages);
}

cJSON *progress_json(const struct request *request, const struct job_status *job)
{
    cJSON *json = reply_typed("progress", request);
    add_job(json, job);
    return json;
}
