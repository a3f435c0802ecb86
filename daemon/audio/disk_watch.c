#include "daemon/audio/disk_watch.h"

#include "daemon/store/open.h"
#include "daemon/system/worker.h"

#include <math.h>
#include <stdlib.h>

static const double min_rest_s = 60;
static const double max_time_share = 0.002;

struct disk_watch {
    char *folder;
    struct audio_config config;
    const struct clock *clock;
    struct worker *worker;
    atomic_bool is_stopping;
    _Atomic double free_mb, growth_mb_per_day, days_left;
};

static double look(void *user)
{
    struct disk_watch *watch = user;
    double began_s = thread_cpu_s();
    /* An older store that cannot be upgraded would be copied whole for each look. */
    struct database *database = store_is_outdated(watch->folder)
                                    ? NULL
                                    : database_open_to_read(watch->folder, &(struct error){""});
    if (database)
        database_interrupt_when(database, &watch->is_stopping);
    struct disk_outlook outlook =
        disk_outlook_of(watch->folder, database, &watch->config, clock_wall_s(watch->clock));
    database_close(database);
    watch->growth_mb_per_day = outlook.growth_mb_per_day;
    watch->days_left = outlook.days_left;
    watch->free_mb = outlook.free_mb;
    return fmax(min_rest_s, (thread_cpu_s() - began_s) / max_time_share);
}

struct disk_watch *disk_watch_start(const char *store_folder, const struct audio_config *config,
                                    const struct clock *clock)
{
    struct disk_watch *watch = NEW(struct disk_watch);
    watch->folder = memory_text(store_folder);
    watch->config = *config;
    watch->clock = clock;
    watch->free_mb = watch->growth_mb_per_day = watch->days_left = NAN;
    watch->worker = worker_start((struct worker_job){
        .name = "disk", .niceness = 5, .max_round_s = INFINITY, .round = look, .user = watch});
    return watch;
}

void disk_watch_stop(struct disk_watch *watch)
{
    if (!watch)
        return;
    watch->is_stopping = true;
    worker_stop(watch->worker);
    free(watch->folder);
    free(watch);
}

struct disk_outlook disk_watch_latest(const struct disk_watch *watch)
{
    struct disk_outlook outlook = {watch ? watch->free_mb : NAN, NAN, NAN};
    /* The free space is written last and read first, so that the first look shows whole or not at
     * all. */
    if (watch && !isnan(outlook.free_mb)) {
        outlook.growth_mb_per_day = watch->growth_mb_per_day;
        outlook.days_left = watch->days_left;
    }
    return outlook;
}
