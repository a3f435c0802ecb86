#include "daemon/audio/audio_writer.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/signal/speech.h"
#include "daemon/audio/clips.h"
#include "daemon/audio/sound_file.h"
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
    MAX_WAITING_FRAMES = 16 << 20,
    FLAC_FILE_SECONDS = 600,
};
static const double alarm_s = 10;
static const double eviction_share = 0.05; /* of the quota, freed at a time */
static const double fade_s = 0.001;

/* A cage's open FLAC file. */
struct flac_file {
    char cage[CAGE_BYTES];
    SNDFILE *file;
    uint64_t recording, first_frame, next_frame;
    struct speech_filter filter;
};

struct audio_writer {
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
    struct flac_file *flac_files;
    size_t n_flac_files, flac_files_capacity;

    pthread_mutex_t lock;
    struct audio_chunk *oldest, **end;
    atomic_size_t n_waiting_frames;
};

static void raise_alarm(struct audio_writer *audio_writer, enum health health, const char *cause)
{
    if (clock_steady_s(system_clock) > audio_writer->alarm_until_s)
        log_warning("audio is not being kept: %s", cause);
    audio_writer->alarm = health;
    audio_writer->alarm_until_s = clock_steady_s(system_clock) + alarm_s;
}

static SNDFILE *create_file(const char *path, int container, uint32_t rate_hz, struct error *error)
{
    SF_INFO info = {
        .samplerate = (int)rate_hz, .channels = 1, .format = container | SF_FORMAT_PCM_16};
    return folder_make_parent(path, error) ? sound_file_open_handle(path, SFM_WRITE, &info, error)
                                           : NULL;
}

static void evict(struct audio_writer *audio_writer, double wanted_mb)
{
    if (clock_steady_s(system_clock) < audio_writer->evict_after_s)
        return;
    double freed_mb = clips_evict(audio_writer->folder, wanted_mb);
    audio_writer->clips_mb -= freed_mb;
    /* If only examples are left, looking again at once would find nothing. */
    audio_writer->evict_after_s = freed_mb > 0 ? 0 : clock_steady_s(system_clock) + alarm_s;
}

static bool write_clip(struct audio_writer *audio_writer, struct audio_chunk *chunk,
                       struct error *error)
{
    if (chunk->without_speech) {
        /* An abrupt start would ring through the filter as a click. */
        size_t n_faded = size_min((size_t)(fade_s * chunk->rate_hz), chunk->n_frames);
        for (size_t i = 0; i < n_faded; i++)
            chunk->samples[i] *= (float)i / (float)n_faded;
        struct speech_filter filter = speech_filter_start(chunk->rate_hz);
        speech_filter_apply(&filter, chunk->samples, chunk->n_frames);
    }
    if (isnan(audio_writer->clips_mb))
        audio_writer->clips_mb = clips_size_mb(audio_writer->folder);
    double clip_mb = (44 + 2 * (double)chunk->n_frames) / 1e6;
    double excess_mb = audio_writer->clips_mb + clip_mb - audio_writer->config.quota_mb;
    if (excess_mb > 0)
        evict(audio_writer, excess_mb + eviction_share * audio_writer->config.quota_mb);

    char *path = clip_path(audio_writer->folder, chunk->call);
    SNDFILE *file = create_file(path, SF_FORMAT_WAV, chunk->rate_hz, error);
    bool written = file && sound_file_write(file, chunk->samples, chunk->n_frames, error);
    if (file)
        sf_close(file);
    if (written)
        audio_writer->clips_mb += clip_mb;
    else
        unlink(path);
    free(path);
    return written;
}

static void close_flac_file(struct flac_file *flac_file)
{
    if (flac_file->file)
        sf_close(flac_file->file);
    flac_file->file = NULL;
}

static struct flac_file *flac_file_of(struct audio_writer *audio_writer, const char *cage)
{
    for (size_t i = 0; i < audio_writer->n_flac_files; i++)
        if (strcmp(audio_writer->flac_files[i].cage, cage) == 0)
            return &audio_writer->flac_files[i];
    RESERVE(audio_writer->flac_files, audio_writer->flac_files_capacity,
            audio_writer->n_flac_files + 1);
    struct flac_file *flac_file = &audio_writer->flac_files[audio_writer->n_flac_files++];
    *flac_file = (struct flac_file){0};
    memcpy(flac_file->cage, cage, sizeof flac_file->cage);
    return flac_file;
}

static void open_flac_file(struct audio_writer *audio_writer, struct flac_file *flac_file,
                           const struct audio_chunk *chunk, struct error *error)
{
    struct timestamp stamp = timestamp_format(chunk->time_s);
    for (char *colon; (colon = strchr(stamp.text, ':'));)
        *colon = '-';
    char *path = memory_format("%s/audio/%s/%s_recording-%" PRIu64 "_frame-%" PRIu64 ".flac",
                               audio_writer->folder, chunk->cage, stamp.text, chunk->recording,
                               chunk->first_frame);
    flac_file->file = create_file(path, SF_FORMAT_FLAC, chunk->rate_hz, error);
    flac_file->first_frame = chunk->first_frame;
    free(path);
}

/* A file never spans a gap, so times within it are right. */
static bool write_continuous(struct audio_writer *audio_writer, struct audio_chunk *chunk,
                             struct error *error)
{
    struct flac_file *flac_file = flac_file_of(audio_writer, chunk->cage);
    bool follows =
        flac_file->recording == chunk->recording && flac_file->next_frame == chunk->first_frame;
    if (!follows)
        flac_file->filter = speech_filter_start(chunk->rate_hz);
    if (!follows ||
        chunk->first_frame - flac_file->first_frame >= (uint64_t)FLAC_FILE_SECONDS * chunk->rate_hz)
        close_flac_file(flac_file);
    if (!flac_file->file && chunk->n_frames)
        open_flac_file(audio_writer, flac_file, chunk, error);
    flac_file->recording = chunk->recording;
    flac_file->next_frame = chunk->first_frame + chunk->n_frames;

    if (chunk->without_speech)
        speech_filter_apply(&flac_file->filter, chunk->samples, chunk->n_frames);
    bool written = !chunk->n_frames ||
                   (flac_file->file &&
                    sound_file_write(flac_file->file, chunk->samples, chunk->n_frames, error));
    if (!written || chunk->is_last)
        close_flac_file(flac_file);
    return written;
}

static void check_disk(struct audio_writer *audio_writer)
{
    if (clock_steady_s(system_clock) < audio_writer->disk_checked_s + 1)
        return;
    audio_writer->disk_checked_s = clock_steady_s(system_clock);
    audio_writer->is_short_of_disk =
        folder_free_mb(audio_writer->folder) < audio_writer->config.reserve_mb;
}

static void write_chunk(struct audio_writer *audio_writer, struct audio_chunk *chunk)
{
    struct error error;
    check_disk(audio_writer);
    if (audio_writer->is_short_of_disk)
        raise_alarm(audio_writer, HEALTH_DISK_FULL, "the disk is down to audio.reserve_mb");
    else if (!(chunk->call ? write_clip : write_continuous)(audio_writer, chunk, &error))
        raise_alarm(audio_writer,
                    folder_free_mb(audio_writer->folder) < 1 ? HEALTH_DISK_FULL : HEALTH_DISK_ERROR,
                    error.message);
    free(chunk);
}

static double write_round(void *user)
{
    struct audio_writer *audio_writer = user;
    pthread_mutex_lock(&audio_writer->lock);
    struct audio_chunk *chunk = audio_writer->oldest;
    if (chunk) {
        audio_writer->oldest = chunk->next;
        audio_writer->n_waiting_frames -= chunk->n_frames;
    }
    if (!audio_writer->oldest)
        audio_writer->end = &audio_writer->oldest;
    pthread_mutex_unlock(&audio_writer->lock);
    if (!chunk) {
        check_disk(audio_writer);
        return 2;
    }
    write_chunk(audio_writer, chunk);
    return 0;
}

struct audio_writer *audio_writer_create(const char *store_folder,
                                         const struct audio_config *config, bool is_live)
{
    struct audio_writer *audio_writer = NEW(struct audio_writer);
    audio_writer->folder = memory_text(store_folder);
    audio_writer->config = *config;
    audio_writer->clips_mb = NAN;
    audio_writer->end = &audio_writer->oldest;
    pthread_mutex_init(&audio_writer->lock, NULL);
    audio_writer->is_live = is_live;
    audio_writer->worker = worker_start((struct worker_job){.name = "audio",
                                                            .niceness = 2,
                                                            .max_round_s = 600,
                                                            .round = write_round,
                                                            .finish = NULL,
                                                            .user = audio_writer});
    return audio_writer;
}

void audio_writer_destroy(struct audio_writer *audio_writer)
{
    if (!audio_writer)
        return;
    worker_stop(audio_writer->worker);
    while (write_round(audio_writer) == 0)
        continue;
    for (size_t i = 0; i < audio_writer->n_flac_files; i++)
        close_flac_file(&audio_writer->flac_files[i]);
    pthread_mutex_destroy(&audio_writer->lock);
    free(audio_writer->flac_files);
    free(audio_writer->folder);
    free(audio_writer);
}

void audio_writer_add(struct audio_writer *audio_writer, struct audio_chunk *chunk)
{
    while (!audio_writer->is_live && audio_writer->n_waiting_frames >= MAX_WAITING_FRAMES / 8)
        thread_sleep(0.002);
    pthread_mutex_lock(&audio_writer->lock);
    bool has_room = audio_writer->n_waiting_frames < MAX_WAITING_FRAMES;
    if (has_room) {
        *audio_writer->end = chunk;
        audio_writer->end = &chunk->next;
        audio_writer->n_waiting_frames += chunk->n_frames;
    }
    pthread_mutex_unlock(&audio_writer->lock);
    if (has_room) {
        worker_wake(audio_writer->worker);
    } else {
        raise_alarm(audio_writer, HEALTH_DISK_SLOW, "the disk is too slow");
        free(chunk);
    }
}

enum health audio_writer_health(const struct audio_writer *audio_writer)
{
    if (audio_writer->is_short_of_disk)
        return HEALTH_DISK_FULL;
    return clock_steady_s(system_clock) < audio_writer->alarm_until_s ? audio_writer->alarm
                                                                      : HEALTH_OK;
}

bool audio_writer_is_hung(const struct audio_writer *audio_writer)
{
    return worker_is_hung(audio_writer->worker);
}
