#include "daemon/audio/audio_writer.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "daemon/audio/clip_quota.h"
#include "daemon/audio/clips.h"
#include "daemon/audio/continuous_audio.h"
#include "daemon/audio/disk_watch.h"
#include "daemon/system/files.h"
#include "daemon/system/handoff.h"
#include "daemon/system/log.h"
#include "daemon/system/worker.h"

#include <stdlib.h>

enum {
    MIN_WAITING_LIMIT_FRAMES = 16 << 20,
    WAITING_FRAMES_PER_CAGE = 1 << 20, /* four seconds of unbroken calling */
    /* A source that can wait needs only enough ahead to keep the writer busy. */
    ENOUGH_WAITING_FRAMES = MIN_WAITING_LIMIT_FRAMES / 2,
};
static const double alarm_s = 10; /* for which a loss shows in the health */
static const double disk_check_s = 1;
static const double max_patience_s = 20; /* with a disk that fails, if the source can wait */

struct audio_writer {
    char *folder;
    struct audio_config config;
    enum audio_backlog backlog;
    const struct clock *clock;
    struct worker *worker;
    struct disk_watch *disk_watch; /* NULL if the source can wait */
    struct handoff chunks;
    atomic_size_t n_waiting_frames, n_cages;
    _Atomic double alarm_until_s;
    _Atomic enum health alarm;
    atomic_bool is_short_of_disk;
    atomic_size_t n_lost_chunks, n_over_quota, n_displaced;

    /* The thread's own. */
    struct clip_quota *quota;
    double patient_until_s; /* infinite while all is well */
    double next_disk_check_s;
    struct continuous_audio continuous;
};

static void raise_alarm(struct audio_writer *writer, enum health health, const char *cause)
{
    double now_s = clock_steady_s(writer->clock);
    if (now_s >= writer->alarm_until_s)
        log_warning("audio is not being kept: %s", cause);
    writer->alarm = health;
    writer->alarm_until_s = now_s + alarm_s;
}

static bool write_clip(struct audio_writer *writer, const struct audio_chunk *chunk,
                       struct error *error)
{
    double size_mb = clip_size_mb(chunk->n_frames);
    if (!clip_quota_has_room(writer->quota, size_mb)) {
        writer->n_over_quota++;
        return true;
    }
    if (!clip_has_room(writer->folder, chunk->call, error)) {
        if (!writer->n_displaced++)
            log_warning("%s", error->message);
        return true;
    }
    bool is_written = clip_write(writer->folder, chunk, error);
    if (is_written)
        clip_quota_note_written(writer->quota, size_mb);
    return is_written;
}

static void look_at_disk(struct audio_writer *writer)
{
    if (clock_steady_s(writer->clock) < writer->next_disk_check_s)
        return;
    writer->next_disk_check_s = clock_steady_s(writer->clock) + disk_check_s;
    writer->is_short_of_disk = folder_free_mb(writer->folder) < writer->config.reserve_mb;
}

static bool try_chunk(struct audio_writer *writer, struct audio_chunk *chunk, struct error *error)
{
    look_at_disk(writer);
    if (writer->is_short_of_disk)
        return error_set(error, "the disk is down to audio.reserve_mb");
    return chunk->call ? write_clip(writer, chunk, error)
                       : continuous_audio_write(&writer->continuous, writer->folder, chunk, error);
}

/* A source that can wait outlasts a brief fault of a disk that had been well. */
static void write_chunk(struct audio_writer *writer, struct audio_chunk *chunk)
{
    struct error error;
    while (!try_chunk(writer, chunk, &error)) {
        double now_s = clock_steady_s(system_clock);
        writer->patient_until_s = fmin(writer->patient_until_s, now_s + max_patience_s);
        if (writer->backlog == AUDIO_WAITS && now_s < writer->patient_until_s) {
            thread_sleep(disk_check_s / 2);
            continue;
        }
        bool is_full = writer->is_short_of_disk || folder_free_mb(writer->folder) < 1;
        raise_alarm(writer, is_full ? HEALTH_DISK_FULL : HEALTH_DISK_ERROR, error.message);
        writer->n_lost_chunks += !writer->is_short_of_disk || writer->patient_until_s > 0;
        return;
    }
    writer->patient_until_s = INFINITY;
}

static double write_round(void *user)
{
    struct audio_writer *writer = user;
    look_at_disk(writer);
    struct audio_chunk *chunk = handoff_pop(&writer->chunks);
    if (!chunk)
        return 2 * disk_check_s;
    write_chunk(writer, chunk);
    writer->n_waiting_frames -= chunk->n_frames;
    free(chunk);
    return 0;
}

struct audio_writer *audio_writer_create(const char *store_folder,
                                         const struct audio_config *config,
                                         enum audio_backlog backlog, const struct clock *clock)
{
    struct audio_writer *writer = NEW(struct audio_writer);
    writer->folder = memory_text(store_folder);
    writer->config = *config;
    writer->backlog = backlog;
    writer->clock = clock;
    bool is_live = backlog == AUDIO_IS_DROPPED;
    writer->quota = clip_quota_create(store_folder, config->quota_mb, is_live);
    writer->disk_watch = is_live ? disk_watch_start(store_folder, config, clock) : NULL;
    writer->patient_until_s = folder_free_mb(store_folder) < config->reserve_mb ? 0 : INFINITY;
    writer->worker = worker_start((struct worker_job){
        .name = "audio", .niceness = 1, .max_round_s = 600, .round = write_round, .user = writer});
    return writer;
}

struct audio_losses audio_writer_finish(struct audio_writer *writer)
{
    while (writer->n_waiting_frames)
        thread_sleep(0.002);
    return (struct audio_losses){writer->n_lost_chunks, writer->n_over_quota, writer->n_displaced};
}

void audio_writer_destroy(struct audio_writer *writer)
{
    if (!writer)
        return;
    worker_stop(writer->worker);
    while (write_round(writer) == 0)
        continue;
    continuous_audio_close(&writer->continuous);
    disk_watch_stop(writer->disk_watch);
    clip_quota_destroy(writer->quota);
    free(writer->folder);
    free(writer);
}

static void take_chunk(void *user, struct audio_chunk *chunk)
{
    struct audio_writer *writer = user;
    while (writer->backlog == AUDIO_WAITS && writer->n_waiting_frames >= ENOUGH_WAITING_FRAMES)
        thread_sleep(0.002);
    if (writer->n_waiting_frames >=
        size_max(MIN_WAITING_LIMIT_FRAMES, writer->n_cages * WAITING_FRAMES_PER_CAGE)) {
        raise_alarm(writer, HEALTH_DISK_SLOW, "the disk or the processor does not keep up");
        free(chunk);
        return;
    }
    writer->n_waiting_frames += chunk->n_frames;
    handoff_push(&writer->chunks, chunk);
    worker_wake(writer->worker);
}

void audio_writer_expect_cages(struct audio_writer *writer, size_t n_cages)
{
    writer->n_cages = n_cages;
}

struct chunk_sink audio_writer_sink(struct audio_writer *writer)
{
    return (struct chunk_sink){take_chunk, writer};
}

enum health audio_writer_health(const struct audio_writer *writer)
{
    bool is_short_of_cpu = worker_is_short_of_cpu(writer->worker);
    if (writer->is_short_of_disk)
        return HEALTH_DISK_FULL;
    if (clock_steady_s(writer->clock) >= writer->alarm_until_s)
        return HEALTH_OK;
    return writer->alarm == HEALTH_DISK_SLOW && is_short_of_cpu ? HEALTH_OVERLOADED : writer->alarm;
}

struct disk_outlook audio_writer_disk_outlook(const struct audio_writer *writer)
{
    return disk_watch_latest(writer ? writer->disk_watch : NULL);
}
