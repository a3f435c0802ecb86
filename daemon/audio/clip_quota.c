#include "daemon/audio/clip_quota.h"

#include "core/numbers.h"
#include "daemon/audio/clips.h"
#include "daemon/audio/fair_sample.h"
#include "daemon/store/open.h"
#include "daemon/system/clock.h"
#include "daemon/system/log.h"
#include "daemon/system/worker.h"

#include <stdlib.h>

enum {
    MIN_OTHER_CALLS = 1 << 14, /* that a thinning may look up, besides those with clips */
};
/* Shares of the quota. Thinning begins short of it, to leave room for what is written meanwhile. */
static const double thin_from_share = 0.95;
static const double thin_to_share = 0.9;
static const double recent_share = 0.25;
/* A thinning that made too little room is tried again, but takes only this share of the time. */
static const double retry_time_share = 0.05;
static const double min_retry_s = 1;
static const double max_stop_s = 3;

struct clip_quota {
    char *folder;
    double quota_mb;
    struct worker *worker; /* NULL if it does not thin */
    /* The clips take the sum of these two. Each has one writer, so that no update is lost. */
    _Atomic double written_mb; /* since the start */
    _Atomic double earlier_mb; /* NaN until it is measured; it falls with each thinning */
    atomic_bool is_stuck, is_stopping, has_stopped, is_cancelled;

    /* The thread's own. */
    double retry_at_s;
    bool has_told, has_warned;
};

static double clips_mb(const struct clip_quota *quota)
{
    return quota->earlier_mb + quota->written_mb;
}

static bool is_due(const struct clip_quota *quota)
{
    return quota->written_mb > 0 && !(clips_mb(quota) <= thin_from_share * quota->quota_mb);
}

static bool thin(struct clip_quota *quota, struct fair_sample *sample, struct database *database,
                 struct error *error)
{
    if (!database ||
        !fair_sample_read_strata(sample, database, size_max(MIN_OTHER_CALLS, sample->n), error))
        return false;
    fair_sample_choose(sample, thin_to_share * quota->quota_mb, recent_share * quota->quota_mb);
    if (fair_sample_delete(sample, quota->folder, database, 0, &(size_t){0}) && !quota->has_told) {
        log_info("clips have filled audio.quota_mb, so from now on the newest are kept, "
                 "and a fair sample of every cage, day and type");
        quota->has_told = true;
    }
    return !database_check(database, error) &&
           (sample->clips_mb <= thin_from_share * quota->quota_mb ||
            error_set(error, "examples, or clips that cannot be deleted, leave too little room"));
}

/* The folder is measured each time, since corrections add clips and users may delete some. */
static void measure_and_thin(struct clip_quota *quota)
{
    double began_s = clock_steady_s(system_clock);
    double written_mb = quota->written_mb;
    struct error error;
    struct database *database = database_open_to_read(quota->folder, &error);
    struct fair_sample sample = {.is_cancelled = &quota->is_cancelled};
    fair_sample_list_clips(&sample, quota->folder, database);
    bool is_well = sample.clips_mb <= thin_from_share * quota->quota_mb ||
                   thin(quota, &sample, database, &error);
    quota->earlier_mb = sample.clips_mb - written_mb;
    quota->is_stuck = !is_well;
    fair_sample_free(&sample);
    database_close(database);

    if (!is_well && !quota->has_warned && !quota->is_cancelled)
        log_warning("new clips are not kept once audio.quota_mb is full: %s", error.message);
    quota->has_warned |= !is_well;
    double taken_s = clock_steady_s(system_clock) - began_s;
    quota->retry_at_s = is_well ? 0 : began_s + fmax(min_retry_s, taken_s / retry_time_share);
}

static double thinning_round(void *user)
{
    struct clip_quota *quota = user;
    bool is_last = quota->is_stopping;
    double wait_s = is_last ? 0 : quota->retry_at_s - clock_steady_s(system_clock);
    if (wait_s <= 0 && is_due(quota) && !quota->has_stopped)
        measure_and_thin(quota);
    quota->has_stopped = is_last;
    return wait_s > 0 ? wait_s : INFINITY;
}

struct clip_quota *clip_quota_create(const char *store_folder, double quota_mb, bool thins)
{
    struct clip_quota *quota = NEW(struct clip_quota);
    quota->folder = memory_text(store_folder);
    quota->quota_mb = quota_mb;
    quota->earlier_mb = NAN;
    if (thins)
        quota->worker = worker_start((struct worker_job){.name = "thin",
                                                         .niceness = 5,
                                                         .max_round_s = INFINITY,
                                                         .round = thinning_round,
                                                         .user = quota});
    return quota;
}

void clip_quota_destroy(struct clip_quota *quota)
{
    if (quota->worker && is_due(quota)) {
        quota->is_stopping = true;
        worker_wake(quota->worker);
        double until_s = clock_steady_s(system_clock) + max_stop_s;
        while (!quota->has_stopped && clock_steady_s(system_clock) < until_s)
            thread_sleep(0.002);
    }
    quota->is_cancelled = true;
    worker_stop(quota->worker);
    free(quota->folder);
    free(quota);
}

bool clip_quota_has_room(struct clip_quota *quota, double clip_mb)
{
    if (!quota->worker && isnan(quota->earlier_mb))
        quota->earlier_mb = clips_size_mb(quota->folder);
    if (quota->is_stuck)
        worker_wake(quota->worker);
    return (quota->worker && !quota->is_stuck) || clips_mb(quota) + clip_mb <= quota->quota_mb;
}

void clip_quota_note_written(struct clip_quota *quota, double clip_mb)
{
    quota->written_mb = quota->written_mb + clip_mb;
    if (quota->worker && is_due(quota))
        worker_wake(quota->worker);
}
