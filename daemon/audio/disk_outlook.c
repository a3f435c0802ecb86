#include "daemon/audio/disk_outlook.h"

#include "daemon/audio/clips.h"
#include "daemon/audio/continuous_audio.h"
#include "daemon/store/clip_sample.h"
#include "daemon/store/recordings.h"
#include "daemon/system/files.h"

#include <math.h>
#include <stdlib.h>

static const double day_s = 86400;
static const double past_days = 7;
static const double min_run_s = 3600; /* calls come in bursts, so less says little of a day */

/* In MB a day. */
struct growth {
    double lasting; /* of the database and of continuous audio */
    double clips;   /* until they reach the quota */
};

static struct growth growth_of(const char *store_folder, struct database *database,
                               const struct audio_config *config, double now_s)
{
    if (!database || !stored_is_live(database))
        return (struct growth){NAN, NAN};
    size_t n_cages;
    struct cage_pace *paces = stored_cage_paces(database, now_s - past_days * day_s, &n_cages);
    double call_mb = stored_mb_per_event(database);
    struct growth growth = {0};
    double n_sure = 0, n_unsure = 0; /* These are calls a day. */
    bool has_run = false;
    for (size_t i = 0; i < n_cages; i++) {
        const struct cage_pace *pace = &paces[i];
        double calls_per_day = pace->n_calls * day_s / fmax(pace->run_s, 1);
        has_run |= pace->run_s >= min_run_s;
        *(pace->run_s >= min_run_s ? &n_sure : &n_unsure) += calls_per_day;
        growth.lasting += calls_per_day * call_mb;
        double clip_s = (pace->duration_ms + 2 * config->margin_ms) / 1e3;
        if (pace->is_own && config->clips)
            growth.clips += calls_per_day * clip_size_mb((size_t)(clip_s * pace->rate_hz));
        if (pace->is_own && config->continuous && pace->run_s > 0)
            growth.lasting += day_s * pace->listened_s / pace->run_s * pace->rate_hz *
                              continuous_audio_frame_mb(store_folder, pace->cage);
    }
    free(paces);
    /* A cage that has only just been added may outweigh the others, and by how much is unknown. */
    bool is_known = has_run && n_unsure <= n_sure;
    return is_known && !database_has_failed(database) ? growth : (struct growth){NAN, NAN};
}

struct disk_outlook disk_outlook_of(const char *store_folder, struct database *database,
                                    const struct audio_config *config, double now_s)
{
    double free_mb = folder_free_mb(store_folder);
    struct disk_outlook outlook = {isfinite(free_mb) ? free_mb : NAN, NAN, NAN};
    double room_mb = outlook.free_mb - config->reserve_mb;
    struct growth growth = growth_of(store_folder, database, config, now_s);
    if (!isnan(growth.lasting)) {
        double clips_mb = growth.clips > 0 ? clips_estimate_mb(store_folder, database) : 0;
        bool are_full = clips_fill_quota(clips_mb, config);
        outlook.growth_mb_per_day = growth.lasting + (are_full ? 0 : growth.clips);
        /* The reserve is reached either while clips still grow, or after they have taken the rest
         * of their quota. Each case, where it does not apply, gives too early a day. */
        outlook.days_left = fmax(room_mb / (growth.lasting + growth.clips),
                                 (room_mb - fmax(0, config->quota_mb - clips_mb)) / growth.lasting);
    }
    if (room_mb <= 0)
        outlook.days_left = 0;
    return outlook;
}
