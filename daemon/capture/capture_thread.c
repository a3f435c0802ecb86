#include "daemon/capture/capture_thread.h"

#include "core/signal/timeline.h"
#include "daemon/system/clock.h"
#include "daemon/system/worker.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const double retry_s = 1;
static const double patience_s = 5;

struct capture_thread {
    struct source_request request;
    char *description;
    struct worker *_Atomic worker;

    /* The thread's own. */
    struct source *source; /* NULL while it cannot be opened */
    struct timeline timeline;
    float *frames;
    float channel[MAX_BLOCK_FRAMES];
    int max_channels_tried;
    bool has_ended;

    pthread_mutex_t lock; /* held while the cages are fed */
    struct cage *cages[MAX_CAGES];
    size_t n_cages;
};

struct source_request source_request_for(const struct config *config,
                                         const struct cage_config *cage)
{
    return (struct source_request){.source = cage->source,
                                   .min_channels = cage->channel,
                                   .capture = config->capture,
                                   .simulator = config->simulator};
}

static void tell_cages(struct capture_thread *capture_thread, enum health health,
                       const char *detail)
{
    pthread_mutex_lock(&capture_thread->lock);
    for (size_t i = 0; i < capture_thread->n_cages; i++)
        cage_lose_source(capture_thread->cages[i], health, detail);
    pthread_mutex_unlock(&capture_thread->lock);
}

static void close_source(void *user)
{
    struct capture_thread *capture_thread = user;
    if (capture_thread->source)
        capture_thread->source->close(capture_thread->source);
    capture_thread->source = NULL;
}

/* The highest channel that a cage wants, up to `max`. */
static int highest_channel(struct capture_thread *capture_thread, int max)
{
    int highest = 1;
    pthread_mutex_lock(&capture_thread->lock);
    for (size_t i = 0; i < capture_thread->n_cages; i++) {
        int channel = cage_config(capture_thread->cages[i])->channel;
        highest = channel > highest && channel <= max ? channel : highest;
    }
    pthread_mutex_unlock(&capture_thread->lock);
    return highest;
}

/* One cage that asks for a channel too many must not silence the rest. */
static bool open_source(struct capture_thread *capture_thread, struct source_failure *failure)
{
    struct source_request request = capture_thread->request;
    capture_thread->max_channels_tried = request.min_channels =
        highest_channel(capture_thread, INT_MAX);
    while (!(capture_thread->source = source_open(&request, failure)) &&
           failure->health == HEALTH_REFUSED && request.min_channels > 1)
        request.min_channels = highest_channel(capture_thread, request.min_channels - 1);
    if (!capture_thread->source)
        return false;
    free(capture_thread->frames);
    capture_thread->frames =
        NEW_ARRAY(float, (size_t)capture_thread->source->channels *MAX_BLOCK_FRAMES);
    capture_thread->timeline = timeline_start(capture_thread->source->rate_hz);
    return true;
}

static void feed_cage(struct capture_thread *capture_thread, struct cage *cage,
                      const struct block *block, double time_s)
{
    const struct source *source = capture_thread->source;
    int channel = cage_config(cage)->channel;
    struct opening opening = {.source = capture_thread->description,
                              .rate_hz = source->rate_hz,
                              .channel = channel,
                              .first_frame = block->first_frame,
                              .time_s = time_s};
    struct error error;
    if (channel > source->channels)
        error_write(&error, "%.500s has no channel %d", capture_thread->description, channel);
    if (channel > source->channels ||
        (!cage_is_recording(cage) && !cage_begin_recording(cage, &opening, &error))) {
        cage_lose_source(cage, HEALTH_REFUSED, error.message);
        return;
    }
    samples_take_channel(block->samples, block->n_frames, source->channels, channel,
                         capture_thread->channel);
    cage_push(cage, capture_thread->channel, block->n_frames, block->first_frame, time_s,
              block->backlog_s);
}

static void feed_cages(struct capture_thread *capture_thread, const struct block *block)
{
    timeline_observe(&capture_thread->timeline, block->first_frame + block->n_frames,
                     block->arrival_s);
    /* Looked up each time, so that times follow the system clock when it is set. */
    double time_s = timeline_time_s(&capture_thread->timeline, block->first_frame) +
                    clock_wall_offset_s(system_clock);
    pthread_mutex_lock(&capture_thread->lock);
    for (size_t i = 0; i < capture_thread->n_cages; i++)
        feed_cage(capture_thread, capture_thread->cages[i], block, time_s);
    pthread_mutex_unlock(&capture_thread->lock);
}

static double listen_round(void *user)
{
    struct capture_thread *capture_thread = user;
    struct source_failure failure;
    if (capture_thread->has_ended) {
        tell_cages(capture_thread, HEALTH_ENDED, "");
        return retry_s;
    }
    if (!capture_thread->source && !open_source(capture_thread, &failure)) {
        tell_cages(capture_thread, failure.health, failure.error.message);
        return retry_s;
    }
    const struct source_config *config = &capture_thread->request.source;
    int wanted = highest_channel(capture_thread, INT_MAX);
    if (wanted > capture_thread->max_channels_tried && wanted > capture_thread->source->channels) {
        tell_cages(capture_thread, HEALTH_STARTING, "");
        close_source(capture_thread);
        return 0;
    }

    struct block block = {.samples = capture_thread->frames};
    if (!capture_thread->source->read(capture_thread->source, &block, &failure)) {
        tell_cages(capture_thread, failure.health, failure.error.message);
        close_source(capture_thread);
        capture_thread->has_ended = config->kind == SOURCE_FILE ||
                                    (config->kind == SOURCE_PIPE && strcmp(config->name, "-") == 0);
    } else if (block.n_frames) {
        feed_cages(capture_thread, &block);
    } else if (block.is_stalled) {
        tell_cages(capture_thread, HEALTH_STALLED, "nothing is being written to the pipe");
        capture_thread->timeline = timeline_start(capture_thread->source->rate_hz);
    }
    return 0;
}

struct capture_thread *capture_thread_create(const struct source_request *request)
{
    struct capture_thread *capture_thread = NEW(struct capture_thread);
    capture_thread->request = *request;
    capture_thread->description = source_describe(&request->source);
    pthread_mutex_init(&capture_thread->lock, NULL);
    return capture_thread;
}

void capture_thread_start(struct capture_thread *capture_thread)
{
    if (!capture_thread->worker)
        capture_thread->worker = worker_start((struct worker_job){.name = "signal",
                                                                  .niceness = 0,
                                                                  .max_round_s = patience_s,
                                                                  .round = listen_round,
                                                                  .finish = close_source,
                                                                  .user = capture_thread});
}

void capture_thread_ask_to_stop(struct capture_thread *capture_thread)
{
    if (capture_thread->worker)
        worker_ask_to_stop(capture_thread->worker);
}

void capture_thread_destroy(struct capture_thread *capture_thread)
{
    worker_stop(capture_thread->worker);
    pthread_mutex_destroy(&capture_thread->lock);
    free(capture_thread->description);
    free(capture_thread->frames);
    free(capture_thread);
}

bool capture_thread_serves(const struct capture_thread *capture_thread,
                           const struct source_config *source)
{
    return source_config_is_equal(&capture_thread->request.source, source);
}

void capture_thread_attach(struct capture_thread *capture_thread, struct cage *cage)
{
    pthread_mutex_lock(&capture_thread->lock);
    capture_thread->cages[capture_thread->n_cages++] = cage;
    pthread_mutex_unlock(&capture_thread->lock);
}

void capture_thread_detach(struct capture_thread *capture_thread, struct cage *cage)
{
    pthread_mutex_lock(&capture_thread->lock);
    for (size_t i = 0; i < capture_thread->n_cages; i++)
        if (capture_thread->cages[i] == cage)
            capture_thread->cages[i] = capture_thread->cages[--capture_thread->n_cages];
    pthread_mutex_unlock(&capture_thread->lock);
}

bool capture_thread_is_hung(const struct capture_thread *capture_thread)
{
    return worker_is_hung(capture_thread->worker);
}
