#include "daemon/capture/capture_thread.h"

#include "core/sync/timeline.h"
#include "daemon/capture/folder_feed.h"
#include "daemon/system/clock.h"
#include "daemon/system/worker.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const double retry_s = 1;
static const double max_round_s = 5;
/* Files can wait, so a folder gives way to microphones, and may be kept long from the processor. */
static const int folder_niceness = 10;
static const double max_folder_round_s = 600;

struct capture_thread {
    struct source_request request;
    const struct clock *clock;
    struct store *store;
    char *description;
    struct worker *_Atomic worker;

    /* The thread's own. */
    struct source *source; /* NULL while it cannot be opened */
    struct timeline timeline;
    float *frames;

    int max_channels_tried;
    bool has_ended;

    pthread_mutex_t lock; /* held while the cages are fed */
    struct cage *cages[MAX_CAGES];
    size_t n_cages;
    struct folder_feed *folder; /* It is NULL unless the source is a folder. */
    atomic_bool is_changing;    /* Cages have come or gone since the last start. */
};

struct source_request source_request_for(const struct config *config,
                                         const struct cage_config *cage)
{
    return (struct source_request){.source = cage->source,
                                   .min_channels =
                                       channel_set_highest(cage_config_used_channels(cage)),
                                   .capture = config->capture,
                                   .simulator = config->simulator};
}

/* A client may stop reading at `ended`, so the last calls are saved and sent before that is told.
 * If the disk does not answer, they go out unsaved meanwhile, and its own health tells why. */
static void send_last_calls(struct capture_thread *thread)
{
    bool was_recording = false;
    pthread_mutex_lock(&thread->lock);
    for (size_t i = 0; i < thread->n_cages; i++) {
        was_recording |= cage_is_recording(thread->cages[i]);
        cage_stop_listening(thread->cages[i], HEALTH_ENDED, 0);
    }
    pthread_mutex_unlock(&thread->lock);
    if (was_recording)
        store_flush(thread->store, &(struct error){0});
}

static void tell_cages_of_loss(struct capture_thread *thread, const struct source_failure *failure)
{
    if (failure->health == HEALTH_ENDED)
        send_last_calls(thread);
    pthread_mutex_lock(&thread->lock);
    for (size_t i = 0; i < thread->n_cages; i++)
        cage_lose_source(thread->cages[i], failure->health, failure->error.message,
                         failure->void_s);
    pthread_mutex_unlock(&thread->lock);
}

static void close_source(void *user)
{
    struct capture_thread *thread = user;
    if (thread->source)
        thread->source->close(thread->source);
    thread->source = NULL;
}

/* The highest channel that a cage wants, up to `max`. */
static int highest_channel(struct capture_thread *thread, int max)
{
    int highest = 1;
    pthread_mutex_lock(&thread->lock);
    for (size_t i = 0; i < thread->n_cages; i++) {
        int channel = channel_set_highest(cage_config_used_channels(cage_config(thread->cages[i])));
        highest = channel > highest && channel <= max ? channel : highest;
    }
    pthread_mutex_unlock(&thread->lock);
    return highest;
}

/* One cage that asks for a channel too many must not silence the rest. */
static bool open_source(struct capture_thread *thread, struct source_failure *failure)
{
    struct source_request request = thread->request;
    thread->max_channels_tried = request.min_channels = highest_channel(thread, INT_MAX);
    while (!(thread->source = source_open(&request, failure)) &&
           failure->health == HEALTH_REFUSED && !failure->may_pass && request.min_channels > 1)
        request.min_channels = highest_channel(thread, request.min_channels - 1);
    if (!thread->source)
        return false;
    free(thread->frames);
    thread->frames = NEW_ARRAY(float, (size_t)thread->source->channels *MAX_BLOCK_FRAMES);
    thread->timeline = timeline_start(thread->source->rate_hz);
    return true;
}

static void feed_cage(struct capture_thread *thread, struct cage *cage, const struct frames *frames,
                      double backlog_s)
{
    int highest = channel_set_highest(cage_config_used_channels(cage_config(cage)));
    if (highest > frames->n_channels && highest > thread->max_channels_tried)
        return; /* the next round opens the source again, for this cage too */
    struct error error;
    if (cage_is_paused(cage, frames->time_s))
        cage_lose_source(cage, HEALTH_PAUSED, "", 0);
    else if ((highest <= frames->n_channels ||
              error_set(&error, "%.500s has no channel %d", thread->description, highest)) &&
             (cage_is_recording(cage) ||
              cage_begin_recording(cage, thread->description, thread->source->rate_hz, frames,
                                   &error)))
        cage_push(cage, frames, backlog_s);
    else
        cage_lose_source(cage, HEALTH_REFUSED, error.message, 0);
}

static void feed_cages(struct capture_thread *thread, const struct block *block)
{
    timeline_observe(&thread->timeline, block->first_frame + block->n_frames, block->arrival_s);
    /* Looked up each time, so that times follow the system clock when it is set. */
    double time_s =
        timeline_time_s(&thread->timeline, block->first_frame) + clock_wall_offset_s(thread->clock);
    struct frames all = {block->samples, thread->source->channels, block->n_frames,
                         block->first_frame, time_s};
    pthread_mutex_lock(&thread->lock);
    uint32_t rate_hz = thread->source->rate_hz;
    size_t turn_frames = thread->n_cages > 1 ? (size_t)rate_hz * TURN_MS / 1000 : all.n;
    for (size_t done = 0; done < all.n; done += turn_frames) {
        struct frames turn = frames_part(&all, done, turn_frames, rate_hz);
        for (size_t i = 0; i < thread->n_cages; i++)
            feed_cage(thread, thread->cages[i], &turn, block->backlog_s);
    }
    pthread_mutex_unlock(&thread->lock);
}

static double listen_round(void *user)
{
    struct capture_thread *thread = user;
    struct source_failure failure;
    if (thread->has_ended) {
        tell_cages_of_loss(thread, &(struct source_failure){.health = HEALTH_ENDED});
        return retry_s;
    }
    if (!thread->source && !open_source(thread, &failure)) {
        tell_cages_of_loss(thread, &failure);
        return retry_s;
    }
    const struct source_config *config = &thread->request.source;
    int wanted = highest_channel(thread, INT_MAX);
    if (wanted > thread->max_channels_tried && wanted > thread->source->channels) {
        tell_cages_of_loss(thread, &(struct source_failure){.health = HEALTH_STARTING});
        close_source(thread);
        return 0;
    }

    struct block block = {.samples = thread->frames};
    if (thread->source->read(thread->source, &block, &failure)) {
        if (block.n_frames)
            feed_cages(thread, &block);
        return 0;
    }
    tell_cages_of_loss(thread, &failure);
    thread->timeline = timeline_start(thread->source->rate_hz);
    if (!failure.stays_open) {
        close_source(thread);
        thread->has_ended = config->kind == SOURCE_FILE ||
                            (config->kind == SOURCE_PIPE && strcmp(config->name, "-") == 0);
    }
    return 0;
}

static double folder_round(void *user)
{
    struct capture_thread *thread = user;
    folder_feed_wait(thread->folder);
    pthread_mutex_lock(&thread->lock);
    /* A cage that listened without its neighbours would take their calls for its own. */
    double rest_s = thread->is_changing || !thread->n_cages
                        ? retry_s
                        : folder_feed_step(thread->folder, thread->cages, thread->n_cages);
    pthread_mutex_unlock(&thread->lock);
    return rest_s;
}

struct capture_thread *capture_thread_create(const struct source_request *request,
                                             struct engine *engine)
{
    struct capture_thread *thread = NEW(struct capture_thread);
    thread->request = *request;
    thread->clock = engine->clock;
    thread->store = engine->store;
    if (request->source.kind == SOURCE_FOLDER)
        thread->folder = folder_feed_create(engine, &request->source);
    thread->description = source_describe(&request->source);
    pthread_mutex_init(&thread->lock, NULL);
    return thread;
}

void capture_thread_start(struct capture_thread *thread, int niceness)
{
    thread->is_changing = false;
    niceness += thread->folder ? folder_niceness : 0;
    if (thread->worker)
        worker_set_niceness(thread->worker, niceness);
    else
        thread->worker = worker_start(
            (struct worker_job){.name = "signal",
                                .niceness = niceness,
                                .max_round_s = thread->folder ? max_folder_round_s : max_round_s,
                                .round = thread->folder ? folder_round : listen_round,
                                .finish = close_source,
                                .user = thread});
}

void capture_thread_ask_to_stop(struct capture_thread *thread)
{
    if (thread->worker)
        worker_ask_to_stop(thread->worker);
}

void capture_thread_destroy(struct capture_thread *thread)
{
    worker_stop(thread->worker);
    folder_feed_destroy(thread->folder);
    pthread_mutex_destroy(&thread->lock);
    free(thread->description);
    free(thread->frames);
    free(thread);
}

bool capture_thread_serves(const struct capture_thread *thread, const struct source_config *source)
{
    return source_config_is_equal(&thread->request.source, source);
}

/* The caller holds the lock. */
static void prepare_change(struct capture_thread *thread)
{
    thread->is_changing = true;
    if (thread->folder)
        folder_feed_start_over(thread->folder, thread->cages, thread->n_cages);
}

void capture_thread_attach(struct capture_thread *thread, struct cage *cage)
{
    pthread_mutex_lock(&thread->lock);
    prepare_change(thread);
    thread->cages[thread->n_cages++] = cage;
    pthread_mutex_unlock(&thread->lock);
}

void capture_thread_detach(struct capture_thread *thread, struct cage *cage)
{
    pthread_mutex_lock(&thread->lock);
    prepare_change(thread);
    for (size_t i = 0; i < thread->n_cages; i++)
        if (thread->cages[i] == cage)
            thread->cages[i] = thread->cages[--thread->n_cages];
    pthread_mutex_unlock(&thread->lock);
}

bool capture_thread_is_hung(const struct capture_thread *thread)
{
    return worker_is_hung(thread->worker);
}
