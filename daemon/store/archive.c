#include "daemon/store/archive.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/signal/speech.h"
#include "daemon/source/sound_file.h"
#include "daemon/store/clips.h"
#include "daemon/system/clock.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"
#include "daemon/system/worker.h"
#include "proto/timestamp.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_WAITING_FRAMES = 16 << 20,
    REEL_SECONDS = 600,
};
static const double alarm_s = 10;
static const double eviction_share = 0.05; /* of the quota, freed at a time */
static const double fade_s = 0.001;

/* A cage's open FLAC file. */
struct reel {
    char cage[CAGE_BYTES];
    SNDFILE *file;
    uint64_t recording, first_frame, next_frame;
    struct speech_filter filter;
};

struct archive {
    char *folder;
    struct audio_config config;
    struct worker *worker;
    bool is_live;
    _Atomic double alarm_until_s;
    _Atomic enum health alarm;
    atomic_bool is_short_of_disk;

    /* The writer's own. */
    double clips_mb; /* NaN until measured */
    double disk_checked_s, evict_after_s;
    struct reel *reels;
    size_t n_reels, reels_capacity;

    pthread_mutex_t lock;
    struct take *oldest, **end;
    atomic_size_t n_waiting_frames;
};

static void raise_alarm(struct archive *archive, enum health health, const char *cause)
{
    if (clock_steady_s() > archive->alarm_until_s)
        log_warning("audio is not being kept: %s", cause);
    archive->alarm = health;
    archive->alarm_until_s = clock_steady_s() + alarm_s;
}

static SNDFILE *create_file(const char *path, int container, uint32_t rate_hz, struct error *error)
{
    SF_INFO info = {
        .samplerate = (int)rate_hz, .channels = 1, .format = container | SF_FORMAT_PCM_16};
    return folder_make_parent(path, error) ? sound_file_open_handle(path, SFM_WRITE, &info, error)
                                           : NULL;
}

static void evict(struct archive *archive, double wanted_mb)
{
    if (clock_steady_s() < archive->evict_after_s)
        return;
    double freed_mb = clips_evict(archive->folder, wanted_mb);
    archive->clips_mb -= freed_mb;
    /* If only examples are left, looking again at once would find nothing. */
    archive->evict_after_s = freed_mb > 0 ? 0 : clock_steady_s() + alarm_s;
}

static bool write_clip(struct archive *archive, struct take *take, struct error *error)
{
    if (take->without_speech) {
        /* An abrupt start would ring through the filter as a click. */
        size_t n_faded = size_min((size_t)(fade_s * take->rate_hz), take->n_frames);
        for (size_t i = 0; i < n_faded; i++)
            take->samples[i] *= (float)i / (float)n_faded;
        struct speech_filter filter = speech_filter_start(take->rate_hz);
        speech_filter_apply(&filter, take->samples, take->n_frames);
    }
    if (isnan(archive->clips_mb))
        archive->clips_mb = clips_size_mb(archive->folder);
    double clip_mb = (44 + 2 * (double)take->n_frames) / 1e6;
    double excess_mb = archive->clips_mb + clip_mb - archive->config.quota_mb;
    if (excess_mb > 0)
        evict(archive, excess_mb + eviction_share * archive->config.quota_mb);

    char *path = clip_path(archive->folder, take->call);
    SNDFILE *file = create_file(path, SF_FORMAT_WAV, take->rate_hz, error);
    bool written = file && sound_file_write(file, take->samples, take->n_frames, error);
    if (file)
        sf_close(file);
    if (written)
        archive->clips_mb += clip_mb;
    else
        unlink(path);
    free(path);
    return written;
}

static void close_reel(struct reel *reel)
{
    if (reel->file)
        sf_close(reel->file);
    reel->file = NULL;
}

static struct reel *reel_of(struct archive *archive, const char *cage)
{
    for (size_t i = 0; i < archive->n_reels; i++)
        if (strcmp(archive->reels[i].cage, cage) == 0)
            return &archive->reels[i];
    RESERVE(archive->reels, archive->reels_capacity, archive->n_reels + 1);
    struct reel *reel = &archive->reels[archive->n_reels++];
    *reel = (struct reel){0};
    memcpy(reel->cage, cage, sizeof reel->cage);
    return reel;
}

static void open_reel(struct archive *archive, struct reel *reel, const struct take *take,
                      struct error *error)
{
    struct timestamp stamp = timestamp_format(take->time_s);
    for (char *colon; (colon = strchr(stamp.text, ':'));)
        *colon = '-';
    char *path =
        memory_format("%s/audio/%s/%s_recording-%" PRIu64 "_frame-%" PRIu64 ".flac",
                      archive->folder, take->cage, stamp.text, take->recording, take->first_frame);
    reel->file = create_file(path, SF_FORMAT_FLAC, take->rate_hz, error);
    reel->first_frame = take->first_frame;
    free(path);
}

/* A file never spans a gap, so times within it are right. */
static bool write_continuous(struct archive *archive, struct take *take, struct error *error)
{
    struct reel *reel = reel_of(archive, take->cage);
    bool follows = reel->recording == take->recording && reel->next_frame == take->first_frame;
    if (!follows)
        reel->filter = speech_filter_start(take->rate_hz);
    if (!follows || take->first_frame - reel->first_frame >= (uint64_t)REEL_SECONDS * take->rate_hz)
        close_reel(reel);
    if (!reel->file && take->n_frames)
        open_reel(archive, reel, take, error);
    reel->recording = take->recording;
    reel->next_frame = take->first_frame + take->n_frames;

    if (take->without_speech)
        speech_filter_apply(&reel->filter, take->samples, take->n_frames);
    bool written = !take->n_frames || (reel->file && sound_file_write(reel->file, take->samples,
                                                                      take->n_frames, error));
    if (!written || take->is_last)
        close_reel(reel);
    return written;
}

static void check_disk(struct archive *archive)
{
    if (clock_steady_s() < archive->disk_checked_s + 1)
        return;
    archive->disk_checked_s = clock_steady_s();
    archive->is_short_of_disk = folder_free_mb(archive->folder) < archive->config.reserve_mb;
}

static void write_take(struct archive *archive, struct take *take)
{
    struct error error;
    check_disk(archive);
    if (archive->is_short_of_disk)
        raise_alarm(archive, HEALTH_DISK_FULL, "the disk is down to audio.reserve_mb");
    else if (!(take->call ? write_clip : write_continuous)(archive, take, &error))
        raise_alarm(archive,
                    folder_free_mb(archive->folder) < 1 ? HEALTH_DISK_FULL : HEALTH_DISK_ERROR,
                    error.message);
    free(take);
}

static double write_round(void *user)
{
    struct archive *archive = user;
    pthread_mutex_lock(&archive->lock);
    struct take *take = archive->oldest;
    if (take) {
        archive->oldest = take->next;
        archive->n_waiting_frames -= take->n_frames;
    }
    if (!archive->oldest)
        archive->end = &archive->oldest;
    pthread_mutex_unlock(&archive->lock);
    if (!take) {
        check_disk(archive);
        return 2;
    }
    write_take(archive, take);
    return 0;
}

struct archive *archive_create(const char *store_folder, const struct audio_config *config,
                               bool is_live)
{
    struct archive *archive = NEW(struct archive);
    archive->folder = memory_text(store_folder);
    archive->config = *config;
    archive->clips_mb = NAN;
    archive->end = &archive->oldest;
    pthread_mutex_init(&archive->lock, NULL);
    archive->is_live = is_live;
    archive->worker = worker_start((struct worker_job){.name = "audio",
                                                       .niceness = 2,
                                                       .patience_s = 600,
                                                       .round = write_round,
                                                       .finish = NULL,
                                                       .user = archive});
    return archive;
}

void archive_destroy(struct archive *archive)
{
    if (!archive)
        return;
    worker_stop(archive->worker);
    while (write_round(archive) == 0)
        continue;
    for (size_t i = 0; i < archive->n_reels; i++)
        close_reel(&archive->reels[i]);
    pthread_mutex_destroy(&archive->lock);
    free(archive->reels);
    free(archive->folder);
    free(archive);
}

void archive_add(struct archive *archive, struct take *take)
{
    while (!archive->is_live && archive->n_waiting_frames >= MOST_WAITING_FRAMES / 8)
        clock_sleep(0.002);
    pthread_mutex_lock(&archive->lock);
    bool has_room = archive->n_waiting_frames < MOST_WAITING_FRAMES;
    if (has_room) {
        *archive->end = take;
        archive->end = &take->next;
        archive->n_waiting_frames += take->n_frames;
    }
    pthread_mutex_unlock(&archive->lock);
    if (has_room) {
        worker_wake(archive->worker);
    } else {
        raise_alarm(archive, HEALTH_DISK_SLOW, "the disk is too slow");
        free(take);
    }
}

enum health archive_health(const struct archive *archive)
{
    if (archive->is_short_of_disk)
        return HEALTH_DISK_FULL;
    return clock_steady_s() < archive->alarm_until_s ? archive->alarm : HEALTH_OK;
}

bool archive_is_hung(const struct archive *archive)
{
    return worker_is_hung(archive->worker);
}
