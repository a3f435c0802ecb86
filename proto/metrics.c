#include "proto/metrics.h"

#include "core/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void write_header(FILE *out, const char *name, const char *help)
{
    fprintf(out, "# HELP squeakd_%s %s\n# TYPE squeakd_%s %s\n", name, help, name,
            strstr(name, "_total") ? "counter" : "gauge");
}

static void write_gauge(FILE *out, const char *name, const char *help, double value)
{
    write_header(out, name, help);
    fprintf(out, "squeakd_%s %.15g\n", name, value);
}

/* Names of cages and hosts hold nothing that would need escaping. */
static void write_cages(FILE *out, const struct cage_reports *cages)
{
    static const char *const metrics[][2] = {
        {"calls_total", "Calls since the cage was started."},
        {"calls_taken_back_total", "Those that then turned out to be interference or copies."},
        {"listened_seconds_total", "Time in which a call would have been heard."},
        {"gaps_total", "Gaps that have ended."},
        {"backlog_seconds", "Audio that waits to be analysed."},
        {"onset_latency_seconds", "From the first sample of the latest call to its onset event."},
    };
    for (size_t metric = 0; metric < COUNT_OF(metrics); metric++) {
        write_header(out, metrics[metric][0], metrics[metric][1]);
        for (size_t i = 0; i < cages->n; i++) {
            const struct cage_status *status = &cages->items[i].status;
            double values[COUNT_OF(metrics)] = {
                (double)status->n_calls, (double)status->n_taken_back,
                status->listened_s,      (double)status->n_gaps,
                status->backlog_s,       status->latency_s};
            if (isfinite(values[metric]))
                fprintf(out, "squeakd_%s{cage=\"%s\"} %.15g\n", metrics[metric][0],
                        cages->items[i].cage.name, values[metric]);
        }
    }
    write_header(out, "cage_state", "1 for the health state that the cage is in.");
    for (size_t i = 0; i < cages->n; i++)
        fprintf(out, "squeakd_cage_state{cage=\"%s\",state=\"%s\"} 1\n", cages->items[i].cage.name,
                health_words[cages->items[i].status.health].name);
}

/* A trigger's name needs no escaping either. */
static void write_triggers(FILE *out, const struct cage_reports *cages)
{
    static const char *const metrics[][2] = {
        {"trigger_hits_total", "Hits since the cage was started, delivered or not."},
        {"trigger_catches_total", "Catch trials."},
        {"trigger_undelivered_total", "Hits that the output did not deliver."},
        {"trigger_state", "1 for the state that the trigger is in."},
    };
    for (size_t metric = 0; metric < COUNT_OF(metrics); metric++) {
        write_header(out, metrics[metric][0], metrics[metric][1]);
        for (size_t cage_index = 0; cage_index < cages->n; cage_index++)
            for (size_t i = 0; i < cages->items[cage_index].status.n_triggers; i++) {
                const struct cage_report *cage = &cages->items[cage_index];
                const struct trigger_status *trigger = &cage->status.triggers[i];
                uint64_t counts[] = {trigger->n_hits, trigger->n_catches, trigger->n_undelivered};
                fprintf(out, "squeakd_%s{cage=\"%s\",trigger=\"%s\"", metrics[metric][0],
                        cage->cage.name, trigger->name);
                if (metric < COUNT_OF(counts))
                    fprintf(out, "} %" PRIu64 "\n", counts[metric]);
                else
                    fprintf(out, ",state=\"%s\"} 1\n", trigger_state_names[trigger->state]);
            }
    }
}

static void write_disks(FILE *out, const struct host_disk *disks, size_t count)
{
    write_header(out, "disk_free_bytes", "Free space where the host keeps its state.");
    for (size_t i = 0; i < count; i++)
        if (isfinite(disks[i].free_mb))
            fprintf(out, "squeakd_disk_free_bytes{host=\"%s\"} %.0f\n", disks[i].host,
                    1e6 * disks[i].free_mb);
}

char *metrics_text(const struct daemon_status *status)
{
    char *text;
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);
    if (!out)
        abort();
    write_cages(out, &status->cages);
    write_triggers(out, &status->cages);
    write_gauge(out, "learn_seconds", "CPU time of the latest learning.", status->learn_cpu_s);
    write_gauge(out, "unsaved_records", "Records that wait for the disk.",
                (double)status->n_unsaved);
    write_disks(out, status->disks, status->n_disks);
    if (isfinite(status->outlook.days_left))
        write_gauge(out, "disk_left_seconds", "Until this host's disk is down to its reserve.",
                    round(86400 * status->outlook.days_left));
    if (status->has_broker) {
        write_gauge(out, "broker_connected", "1 while the broker is connected.",
                    status->broker.is_connected);
        write_gauge(out, "broker_unsent_messages",
                    "Stored messages that the broker lacks, up to 100000.",
                    (double)status->broker.n_unsent);
    }
    fclose(out);
    return text;
}
