#include "daemon/pipeline/station.h"

#include "core/signal/timeline.h"
#include "daemon/system/clock.h"
#include "daemon/system/worker.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const double retry_s = 1;
static const double patience_s = 5;

struct station {
    struct source_request request;
    char *description;
    struct worker *_Atomic worker;

    /* The thread's own. */
    struct source *source; /* NULL while it cannot be opened */
    struct timeline timeline;
    float *frames;
    float channel[MOST_BLOCK_FRAMES];
    int most_channels_tried;
    bool has_ended;

    pthread_mutex_t lock; /* held while the cages are fed */
    struct cage *cages[MOST_CAGES];
    size_t n_cages;
};

struct source_request source_request_for(const struct config *config,
                                         const struct cage_config *cage)
{
    return (struct source_request){.source = cage->source,
                                   .least_channels = cage->channel,
                                   .capture = config->capture,
                                   .simulator = config->simulator};
}

static void tell_cages(struct station *station, enum health health, const char *detail)
{
    pthread_mutex_lock(&station->lock);
    for (size_t i = 0; i < station->n_cages; i++)
        cage_lose_source(station->cages[i], health, detail);
    pthread_mutex_unlock(&station->lock);
}

static void close_source(void *user)
{
    struct station *station = user;
    if (station->source)
        station->source->close(station->source);
    station->source = NULL;
}

/* The highest channel that a cage wants, up to `most`. */
static int highest_channel(struct station *station, int most)
{
    int highest = 1;
    pthread_mutex_lock(&station->lock);
    for (size_t i = 0; i < station->n_cages; i++) {
        int channel = cage_config(station->cages[i])->channel;
        highest = channel > highest && channel <= most ? channel : highest;
    }
    pthread_mutex_unlock(&station->lock);
    return highest;
}

/* One cage that asks for a channel too many must not silence the rest. */
static bool open_source(struct station *station, struct source_failure *failure)
{
    struct source_request request = station->request;
    station->most_channels_tried = request.least_channels = highest_channel(station, INT_MAX);
    while (!(station->source = source_open(&request, failure)) &&
           failure->health == HEALTH_REFUSED && request.least_channels > 1)
        request.least_channels = highest_channel(station, request.least_channels - 1);
    if (!station->source)
        return false;
    free(station->frames);
    station->frames = NEW_ARRAY(float, (size_t)station->source->channels *MOST_BLOCK_FRAMES);
    station->timeline = timeline_start(station->source->rate_hz);
    return true;
}

static void feed_cage(struct station *station, struct cage *cage, const struct block *block,
                      double time_s)
{
    const struct source *source = station->source;
    int channel = cage_config(cage)->channel;
    struct opening opening = {.source = station->description,
                              .rate_hz = source->rate_hz,
                              .channel = channel,
                              .first_frame = block->first_frame,
                              .time_s = time_s};
    struct error error;
    if (channel > source->channels)
        error_write(&error, "%.500s has no channel %d", station->description, channel);
    if (channel > source->channels ||
        (!cage_is_recording(cage) && !cage_begin_recording(cage, &opening, &error))) {
        cage_lose_source(cage, HEALTH_REFUSED, error.message);
        return;
    }
    samples_take_channel(block->samples, block->n_frames, source->channels, channel,
                         station->channel);
    cage_push(cage, station->channel, block->n_frames, block->first_frame, time_s,
              block->backlog_s);
}

static void feed_cages(struct station *station, const struct block *block)
{
    timeline_observe(&station->timeline, block->first_frame + block->n_frames, block->arrival_s);
    /* Looked up each time, so that times follow the system clock when it is set. */
    double time_s = timeline_time_s(&station->timeline, block->first_frame) + clock_wall_offset_s();
    pthread_mutex_lock(&station->lock);
    for (size_t i = 0; i < station->n_cages; i++)
        feed_cage(station, station->cages[i], block, time_s);
    pthread_mutex_unlock(&station->lock);
}

static double listen_round(void *user)
{
    struct station *station = user;
    struct source_failure failure;
    if (station->has_ended) {
        tell_cages(station, HEALTH_ENDED, "");
        return retry_s;
    }
    if (!station->source && !open_source(station, &failure)) {
        tell_cages(station, failure.health, failure.error.message);
        return retry_s;
    }
    const struct source_config *config = &station->request.source;
    int wanted = highest_channel(station, INT_MAX);
    if (wanted > station->most_channels_tried && wanted > station->source->channels) {
        tell_cages(station, HEALTH_STARTING, "");
        close_source(station);
        return 0;
    }

    struct block block = {.samples = station->frames};
    if (!station->source->read(station->source, &block, &failure)) {
        tell_cages(station, failure.health, failure.error.message);
        close_source(station);
        station->has_ended = config->kind == SOURCE_FILE ||
                             (config->kind == SOURCE_PIPE && strcmp(config->name, "-") == 0);
    } else if (block.n_frames) {
        feed_cages(station, &block);
    } else if (block.is_stalled) {
        tell_cages(station, HEALTH_STALLED, "nothing is being written to the pipe");
        station->timeline = timeline_start(station->source->rate_hz);
    }
    return 0;
}

struct station *station_create(const struct source_request *request)
{
    struct station *station = NEW(struct station);
    station->request = *request;
    station->description = source_describe(&request->source);
    pthread_mutex_init(&station->lock, NULL);
    return station;
}

void station_start(struct station *station)
{
    if (!station->worker)
        station->worker = worker_start((struct worker_job){.name = "signal",
                                                           .niceness = 0,
                                                           .patience_s = patience_s,
                                                           .round = listen_round,
                                                           .finish = close_source,
                                                           .user = station});
}

void station_ask_to_stop(struct station *station)
{
    if (station->worker)
        worker_ask_to_stop(station->worker);
}

void station_destroy(struct station *station)
{
    worker_stop(station->worker);
    pthread_mutex_destroy(&station->lock);
    free(station->description);
    free(station->frames);
    free(station);
}

bool station_serves(const struct station *station, const struct source_config *source)
{
    return source_config_is_equal(&station->request.source, source);
}

void station_attach(struct station *station, struct cage *cage)
{
    pthread_mutex_lock(&station->lock);
    station->cages[station->n_cages++] = cage;
    pthread_mutex_unlock(&station->lock);
}

void station_detach(struct station *station, struct cage *cage)
{
    pthread_mutex_lock(&station->lock);
    for (size_t i = 0; i < station->n_cages; i++)
        if (station->cages[i] == cage)
            station->cages[i] = station->cages[--station->n_cages];
    pthread_mutex_unlock(&station->lock);
}

bool station_is_hung(const struct station *station)
{
    return worker_is_hung(station->worker);
}
