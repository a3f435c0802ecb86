#include "daemon/app/status.h"

#include "config/settings.h"
#include "daemon/mqtt/uplink.h"

#include <stdio.h>
#include <stdlib.h>

struct cage_report *status_of_cages(const struct services *services, size_t *count)
{
    struct cage_report *reports = cage_set_report(services->cage_set, count);
    return services->ingest ? ingest_add_reports(services->ingest, reports, count) : reports;
}

cJSON *status_reply(const struct services *services, const struct request *request)
{
    struct engine *engine = services->engine;
    struct store_status store = store_status(engine->store);
    cJSON *reply = reply_ok(request);
    json_add_text(reply, "host", engine->config->host);
    json_add_text(reply, "dashboard", services->dashboard_link);
    json_add_whole(reply, "last_seq", store.last_seq);
    json_add_whole(reply, "unsaved", store.n_unsaved);
    json_add_rounded(reply, "learn_s", learner_last_duration_s(engine->learner), 2);
    if (services->uplink) {
        struct uplink_status uplink = uplink_status(services->uplink);
        cJSON *broker = cJSON_AddObjectToObject(reply, "broker");
        cJSON_AddBoolToObject(broker, "connected", uplink.is_connected);
        json_add_text(broker, "detail", uplink.is_connected ? NULL : uplink.cause.message);
        json_add_whole(broker, "unsent", uplink.n_unsent);
    }
    size_t count;
    struct cage_report *reports = status_of_cages(services, &count);
    json_add_cage_reports(reply, reports, count);
    free(reports);
    return reply;
}

static void introduce(FILE *out, const char *name, const char *help)
{
    fprintf(out, "# HELP squeakd_%s %s\n# TYPE squeakd_%s %s\n", name, help, name,
            strstr(name, "_total") ? "counter" : "gauge");
}

static void write_gauge(FILE *out, const char *name, const char *help, double value)
{
    introduce(out, name, help);
    fprintf(out, "squeakd_%s %.15g\n", name, value);
}

/* Names of cages and hosts hold nothing that would need escaping. */
static void write_cages(FILE *out, const struct cage_report *reports, size_t count)
{
    static const char *const metrics[][2] = {
        {"calls_total", "Calls since the cage was started."},
        {"listened_seconds_total", "Time in which a call would have been heard."},
        {"gaps_total", "Gaps that have ended."},
        {"backlog_seconds", "Audio that waits to be analysed."},
        {"onset_latency_seconds", "From the first sample of the latest call to its onset event."},
    };
    for (size_t metric = 0; metric < COUNT_OF(metrics); metric++) {
        introduce(out, metrics[metric][0], metrics[metric][1]);
        for (size_t i = 0; i < count; i++) {
            const struct cage_status *status = &reports[i].status;
            double values[COUNT_OF(metrics)] = {(double)status->n_calls, status->listened_s,
                                                (double)status->n_gaps, status->backlog_s,
                                                status->latency_s};
            if (isfinite(values[metric]))
                fprintf(out, "squeakd_%s{cage=\"%s\"} %.15g\n", metrics[metric][0], reports[i].name,
                        values[metric]);
        }
    }
    introduce(out, "cage_state", "1 for the health state that the cage is in.");
    for (size_t i = 0; i < count; i++)
        fprintf(out, "squeakd_cage_state{cage=\"%s\",state=\"%s\"} 1\n", reports[i].name,
                health_words[reports[i].status.health].name);
}

static void write_disk(void *out, const char *host, double free_mb)
{
    if (isfinite(free_mb))
        fprintf(out, "squeakd_disk_free_bytes{host=\"%s\"} %.0f\n", host, 1e6 * free_mb);
}

char *status_metrics(const struct services *services)
{
    char *text;
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);
    if (!out)
        abort();
    size_t count;
    struct cage_report *reports = status_of_cages(services, &count);
    write_cages(out, reports, count);
    free(reports);

    struct engine *engine = services->engine;
    struct store_status store = store_status(engine->store);
    write_gauge(out, "learn_seconds", "CPU time of the latest learning.",
                learner_last_duration_s(engine->learner));
    write_gauge(out, "unsaved_records", "Records that wait for the disk.", (double)store.n_unsaved);
    introduce(out, "disk_free_bytes", "Free space where the host keeps its state.");
    write_disk(out, is_name(engine->config->host) ? engine->config->host : "", store.free_mb);
    if (services->ingest)
        ingest_tell_disks(services->ingest, write_disk, out);
    if (services->uplink) {
        struct uplink_status uplink = uplink_status(services->uplink);
        write_gauge(out, "broker_connected", "1 while the broker is connected.",
                    uplink.is_connected);
        write_gauge(out, "broker_unsent_messages",
                    "Stored messages that the broker lacks, up to 100000.",
                    (double)uplink.n_unsent);
    }
    fclose(out);
    return text;
}
