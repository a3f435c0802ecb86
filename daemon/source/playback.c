#include "daemon/source/playback.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/sim/rack_simulator.h"
#include "daemon/audio/sound_file.h"
#include "daemon/system/clock.h"

#include <stdlib.h>

/* A simulated microphone loses audio that is not taken in time, as a real one does. */
static const double max_backlog_s = 2;

struct playback {
    struct source source;
    struct sound_file *file;
    struct rack_simulator *simulator;
    bool loop;
    double speed; /* 0 for no pacing */
    double start_s;
    size_t period_frames;
    uint64_t next_frame;
};

/* Waits for at least a period, and returns how many frames are due. */
static size_t await_frames(struct playback *self, struct block *block)
{
    block->backlog_s = 0;
    if (self->speed == 0)
        return MAX_BLOCK_FRAMES;
    double pace_hz = self->speed * self->source.rate_hz;
    thread_sleep(self->start_s + (double)(self->next_frame + self->period_frames) / pace_hz -
                 clock_steady_s(system_clock));
    double n_due =
        (clock_steady_s(system_clock) - self->start_s) * pace_hz - (double)self->next_frame;
    if (self->simulator && n_due > max_backlog_s * pace_hz) {
        self->next_frame += (uint64_t)n_due;
        return 0;
    }
    block->backlog_s = fmax(0, n_due - MAX_BLOCK_FRAMES) / pace_hz;
    return (size_t)clamp(n_due, 1, MAX_BLOCK_FRAMES);
}

static bool read_playback(struct source *source, struct block *block,
                          struct source_failure *failure)
{
    struct playback *self = (struct playback *)source;
    size_t n_due = block->n_frames = await_frames(self, block);
    if (self->simulator) {
        rack_simulator_render(self->simulator, block->samples, n_due);
    } else {
        block->n_frames = sound_file_read(self->file, block->samples, n_due);
        if (!block->n_frames && self->loop && sound_file_rewind(self->file))
            block->n_frames = sound_file_read(self->file, block->samples, n_due);
        if (!block->n_frames)
            return source_fail(failure, HEALTH_ENDED, "the file has ended");
    }
    block->first_frame = self->next_frame;
    self->next_frame += block->n_frames;
    /* Time follows the audio, so a fast simulation runs into the future. */
    block->arrival_s = self->start_s + (double)self->next_frame / source->rate_hz;
    return true;
}

static void close_playback(struct source *source)
{
    struct playback *self = (struct playback *)source;
    sound_file_close(self->file);
    rack_simulator_destroy(self->simulator);
    free(self);
}

static struct playback *create(const struct source_request *request, uint32_t rate_hz, int channels,
                               double speed)
{
    struct playback *self = NEW(struct playback);
    self->source = (struct source){
        .rate_hz = rate_hz, .channels = channels, .read = read_playback, .close = close_playback};
    self->speed = speed;
    self->start_s = clock_steady_s(system_clock);
    self->period_frames =
        size_min((size_t)(request->capture.period_ms * speed * rate_hz / 1e3), MAX_BLOCK_FRAMES);
    return self;
}

static bool check_file(const struct source_request *request, const struct sound_file *file,
                       struct source_failure *failure)
{
    const struct source_config *config = &request->source;
    if (config->rate_hz && (uint32_t)config->rate_hz != file->rate_hz)
        return source_fail(failure, HEALTH_REFUSED, "%.500s has %u Hz, but rate_hz is %d",
                           config->name, file->rate_hz, config->rate_hz);
    return request->min_channels <= file->channels ||
           source_fail(failure, HEALTH_REFUSED, "%.500s has no channel %d: it has %d", config->name,
                       request->min_channels, file->channels);
}

struct source *playback_open_file(const struct source_request *request,
                                  struct source_failure *failure)
{
    *failure = (struct source_failure){.health = HEALTH_REFUSED};
    struct sound_file *file = sound_file_open(request->source.name, 0, &failure->error);
    if (!file || !check_file(request, file, failure)) {
        sound_file_close(file);
        return NULL;
    }
    struct playback *self = create(request, file->rate_hz, file->channels, 1);
    self->file = file;
    self->loop = request->source.loop;
    return &self->source;
}

struct source *playback_open_simulator(const struct source_request *request)
{
    uint32_t rate_hz = (uint32_t)request->source.rate_hz;
    struct simulation simulation = request->simulator.simulation;
    simulation.seed = strtoull(request->source.name, NULL, 10);
    simulation.starts_at_rest = request->source.calls_per_day > 0;
    if (simulation.starts_at_rest)
        simulation.vocal_share = simulator_vocal_share(request->source.calls_per_day);
    simulation.cages = request->min_channels;
    struct playback *self = create(request, rate_hz, simulation.cages, request->simulator.speed);
    self->simulator = rack_simulator_create(&simulation, rate_hz, NULL, NULL);
    return &self->source;
}
