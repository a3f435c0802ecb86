#include "daemon/audio/audio_writer.h"

#include "core/memory.h"
#include "daemon/audio/clips.h"
#include "daemon/audio/continuous_audio.h"
#include "daemon/system/files.h"
#include "daemon/system/handoff.h"
#include "daemon/system/log.h"
#include "daemon/system/worker.h"

#include <stdlib.h>

enum {
    MAX_WAITING_FRAMES = 16 << 20,
    /* A source that can wait needs only enough ahead to keep the writer busy. */
    ENOUGH_WAITING_FRAMES = MAX_WAITING_FRAMES / 8,
};
static const double alarm_s = 10; /* for which a loss shows in the health */
static const double disk_check_s = 1;
static const double eviction_share = 0.05; /* of the quota, freed at a time */

struct audio_writer {
    char *folder;
    struct audio_config config;
    enum audio_backlog backlog;
    const struct clock *clock;
    struct worker *worker;
    struct handoff chunks;
    atomic_size_t n_waiting_frames;
    _Atomic double alarm_until_s;
    _Atomic enum health alarm;
    atomic_bool is_short_of_disk;

    /* The thread's own. */
    double clips_mb; /* NaN until measured */
    double next_disk_check_s, next_eviction_s;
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

static void make_room(struct audio_writer *writer, double clip_mb)
{
    if (isnan(writer->clips_mb))
        writer->clips_mb = clips_size_mb(writer->folder);
    double excess_mb = writer->clips_mb + clip_mb - writer->config.quota_mb;
    if (excess_mb <= 0 || clock_steady_s(writer->clock) < writer->next_eviction_s)
        return;
    double freed_mb =
        clips_evict(writer->folder, excess_mb + eviction_share * writer->config.quota_mb);
    writer->clips_mb -= freed_mb;
    /* If only examples are left, looking again at once would find nothing. */
    writer->next_eviction_s = freed_mb > 0 ? 0 : clock_steady_s(writer->clock) + alarm_s;
}

static bool write_clip(struct audio_writer *writer, struct audio_chunk *chunk, struct error *error)
{
    make_room(writer, clip_size_mb(chunk));
    bool is_written = clip_write(writer->folder, chunk, error);
    writer->clips_mb += is_written ? clip_size_mb(chunk) : 0;
    return is_written;
}

static void write_chunk(struct audio_writer *writer, struct audio_chunk *chunk)
{
    if (writer->is_short_of_disk) {
        raise_alarm(writer, HEALTH_DISK_FULL, "the disk is down to audio.reserve_mb");
        return;
    }
    struct error error;
    if (!(chunk->call ? write_clip(writer, chunk, &error)
                      : continuous_audio_write(&writer->continuous, writer->folder, chunk, &error)))
        raise_alarm(writer,
                    folder_free_mb(writer->folder) < 1 ? HEALTH_DISK_FULL : HEALTH_DISK_ERROR,
                    error.message);
}

static double write_round(void *user)
{
    struct audio_writer *writer = user;
    if (clock_steady_s(writer->clock) >= writer->next_disk_check_s) {
        writer->next_disk_check_s = clock_steady_s(writer->clock) + disk_check_s;
        writer->is_short_of_disk = folder_free_mb(writer->folder) < writer->config.reserve_mb;
    }
    struct audio_chunk *chunk = handoff_pop(&writer->chunks);
    if (!chunk)
        return 2 * disk_check_s;
    writer->n_waiting_frames -= chunk->n_frames;
    write_chunk(writer, chunk);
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
    writer->clips_mb = NAN;
    writer->worker = worker_start((struct worker_job){
        .name = "audio", .niceness = 2, .max_round_s = 600, .round = write_round, .user = writer});
    return writer;
}

void audio_writer_destroy(struct audio_writer *writer)
{
    if (!writer)
        return;
    worker_stop(writer->worker);
    while (write_round(writer) == 0)
        continue;
    continuous_audio_close(&writer->continuous);
    free(writer->folder);
    free(writer);
}

static void take_chunk(void *user, struct audio_chunk *chunk)
{
    struct audio_writer *writer = user;
    while (writer->backlog == AUDIO_WAITS && writer->n_waiting_frames >= ENOUGH_WAITING_FRAMES)
        thread_sleep(0.002);
    if (writer->n_waiting_frames >= MAX_WAITING_FRAMES) {
        raise_alarm(writer, HEALTH_DISK_SLOW, "the disk is too slow");
        free(chunk);
        return;
    }
    writer->n_waiting_frames += chunk->n_frames;
    handoff_push(&writer->chunks, chunk);
    worker_wake(writer->worker);
}

struct chunk_sink audio_writer_sink(struct audio_writer *writer)
{
    return (struct chunk_sink){take_chunk, writer};
}

enum health audio_writer_health(const struct audio_writer *writer)
{
    if (writer->is_short_of_disk)
        return HEALTH_DISK_FULL;
    return clock_steady_s(writer->clock) < writer->alarm_until_s ? writer->alarm : HEALTH_OK;
}
