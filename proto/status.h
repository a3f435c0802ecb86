/* How the daemon is, for the status request and for Prometheus. */
#pragma once
#include "proto/cage_report.h"
#include "proto/request.h"

struct broker_status {
    bool is_connected;
    struct error cause; /* if it is not */
    size_t n_unsent;
};

struct host_disk {
    char host[CAGE_BYTES];
    double free_mb; /* not finite if it is unknown */
};

/* How long a disk will last. Each figure is NaN if it is unknown. */
struct disk_outlook {
    double free_mb;
    double growth_mb_per_day; /* at present */
    double days_left;         /* until audio.reserve_mb is reached; may be infinite */
};

/* Such as "The disk has 41 GB free, fills by 110 MB a day, and will last about 370 days." The
 * caller frees it. */
char *disk_outlook_sentence(struct disk_outlook outlook);

/* A long job that a client has asked for. */
struct job_status {
    enum request_type type;
    bool is_running;   /* and not waiting its turn */
    const char *stage; /* NULL until it has begun */
    uint64_t done, total;
};

/* Owns its lists, and borrows its texts. */
struct daemon_status {
    const char *host, *store;
    double time_s;
    bool keeps_maps;
    const char *dashboard_link; /* may be NULL */
    uint64_t last_seq;
    size_t n_unsaved;
    double learn_cpu_s;
    int n_backups; /* of a calls.csv that a user had changed */
    bool has_broker;
    struct broker_status broker;
    struct cage_reports cages;
    struct disk_outlook outlook; /* of its own disk */
    struct host_disk *disks;
    size_t n_disks, disks_capacity;
    struct job_status *jobs;
    size_t n_jobs, jobs_capacity;
    const char *last_job; /* It is JSON, or NULL. */
};

void daemon_status_add_disk(struct daemon_status *status, const char *host, double free_mb);
void daemon_status_free(struct daemon_status *status);

/* Reads the field `disk` of a reply to `status`. */
struct disk_outlook reply_disk_outlook(const cJSON *reply);
void reply_add_status(cJSON *reply, const struct daemon_status *status);

/* Tells a client, before the reply, how far its request has got. */
cJSON *progress_json(const struct request *request, const struct job_status *job);
