#include "daemon/source/paced.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_WAITING_BLOCKS = 2048,
};
static const double max_waiting_s = 4;

/* USB audio clocks are within 0.1%, and deliver every millisecond. */
const struct pace_rules device_pace = {.has_hardware_clock = true,
                                       .drift = 0.002,
                                       .rate_tolerance = 0.01,
                                       .min_loss_s = 0.015,
                                       .settle_s = 0.1};
/* A writer has buffers of its own, and may pace itself by sleeping. 256 kHz is still told from 250.
 */
const struct pace_rules pipe_pace = {.has_hardware_clock = false,
                                     .drift = 0.02,
                                     .rate_tolerance = 0.02,
                                     .min_loss_s = 0.2,
                                     .settle_s = 1};

struct paced {
    struct source source;
    struct source *inner;
    struct pace pace;
    uint64_t next_inner_frame;
    uint64_t n_lost_frames; /* that the inner source does not count */
    double passed_until_s;  /* of the inner source's audio */

    struct block blocks[MAX_WAITING_BLOCKS]; /* each owns its samples */
    struct arrival arrivals[MAX_WAITING_BLOCKS];
    size_t n_waiting;
    bool has_failed; /* which is told once the waiting blocks have gone */
    struct source_failure failure;
};

static void drop_waiting(struct paced *self)
{
    while (self->n_waiting)
        free(self->blocks[--self->n_waiting].samples);
}

static void add_waiting(struct paced *self, struct block block)
{
    double rate_hz = self->source.rate_hz;
    struct arrival arrival = {.audio_s = (double)(block.first_frame + block.n_frames) / rate_hz,
                              .duration_s = (double)block.n_frames / rate_hz,
                              .time_s = block.arrival_s,
                              .follows_jump = block.first_frame != self->next_inner_frame,
                              /* A device's blocks have the times at which they were captured. */
                              .has_more =
                                  !self->pace.rules.has_hardware_clock && block.backlog_s > 0};
    self->next_inner_frame = block.first_frame + block.n_frames;
    pace_observe(&self->pace, arrival);
    block.samples =
        memory_copy(block.samples, block.n_frames * (size_t)self->source.channels, sizeof(float));
    self->blocks[self->n_waiting] = block;
    self->arrivals[self->n_waiting++] = arrival;
}

static bool pass_first(struct paced *self, struct block *block)
{
    size_t n = self->n_waiting;
    double waiting_s = n ? self->arrivals[n - 1].audio_s - self->arrivals[0].audio_s : 0;
    bool must_decide = self->has_failed || n == MAX_WAITING_BLOCKS || waiting_s > max_waiting_s;
    double lost_s;
    if (!n || !pace_judge(&self->pace, self->arrivals, n, must_decide, &lost_s))
        return false;
    self->n_lost_frames += (uint64_t)llround(lost_s * self->source.rate_hz);
    self->passed_until_s = self->arrivals[0].audio_s;

    struct block first = self->blocks[0];
    memcpy(block->samples, first.samples,
           first.n_frames * (size_t)self->source.channels * sizeof(float));
    free(first.samples);
    *block = (struct block){.samples = block->samples,
                            .n_frames = first.n_frames,
                            .first_frame = first.first_frame + self->n_lost_frames,
                            .arrival_s = first.arrival_s,
                            .backlog_s = waiting_s + self->blocks[n - 1].backlog_s};
    self->n_waiting--;
    memmove(self->blocks, self->blocks + 1, self->n_waiting * sizeof *self->blocks);
    memmove(self->arrivals, self->arrivals + 1, self->n_waiting * sizeof *self->arrivals);
    return true;
}

static bool fail_for_rate(struct paced *self, struct source_failure *failure)
{
    drop_waiting(self);
    double rate_hz = self->source.rate_hz;
    (void)source_fail(failure, HEALTH_WRONG_RATE,
                      "it delivers about %.0f samples a second, and not %.0f; check %s",
                      100 * round(self->pace.speed * rate_hz / 100), rate_hz,
                      self->pace.rules.has_hardware_clock
                          ? "the microphone's own setting, and that its USB bus loses nothing"
                          : "rate_hz, format and channels");
    failure->stays_open = true;
    failure->void_s = fmax(0, self->passed_until_s - self->pace.right_until_s);
    return false;
}

static bool read_paced(struct source *source, struct block *block, struct source_failure *failure)
{
    struct paced *self = (struct paced *)source;
    if (pass_first(self, block))
        return true;
    if (self->has_failed) {
        *failure = self->failure;
        self->has_failed = false;
        self->pace = pace_start(self->pace.rules);
        return false;
    }
    self->has_failed = !self->inner->read(self->inner, block, &self->failure);
    if (!self->has_failed && block->n_frames)
        add_waiting(self, *block);
    block->n_frames = 0;
    if (self->pace.verdict == PACE_WRONG && !self->has_failed)
        return fail_for_rate(self, failure);
    pass_first(self, block);
    return true;
}

static void close_paced(struct source *source)
{
    struct paced *self = (struct paced *)source;
    self->inner->close(self->inner);
    drop_waiting(self);
    free(self);
}

struct source *paced_open(struct source *inner, struct pace_rules rules)
{
    if (!inner)
        return NULL;
    struct paced *self = NEW(struct paced);
    self->source = (struct source){.rate_hz = inner->rate_hz,
                                   .channels = inner->channels,
                                   .read = read_paced,
                                   .close = close_paced};
    self->inner = inner;
    self->pace = pace_start(rules);
    return &self->source;
}
