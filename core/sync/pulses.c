#include "core/sync/pulses.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/sync/idle_level.h"

#include <stdlib.h>

enum {
    HISTORY = 2048, /* frames; enough for a rest and three reaches at any rate */
    MIN_PLAIN_PULSES = 3,
    MAX_PULSES_PER_S = 1000,
};
static const double reach_s = 40e-6;   /* an edge is over within this to either side */
static const float min_height = 0.02F; /* of full scale */
static const float min_plain_height = 0.05F;
static const double min_plain_period_s = 0.004; /* a faster train may be a tone */
static const double plain_rest_s = 0.001;       /* before a pulse, where a sound would swing */
static const float min_height_share = 0.4F;     /* of the pulses so far; ringing is less */
static const float height_decay_per_s = 0.9F;   /* so that one spike does not hide later pulses */
static const float noise_factor = 8;
/* After a true edge the level stays, within this share of its height. */
static const float max_wobble_share = 0.35F;

struct pulse_finder {
    pulse_fn *on_pulse;
    void *user;
    uint32_t rate_hz;
    uint64_t reach;
    float history[HISTORY];
    uint64_t start_frame, next_frame;

    float noise; /* the mean size of a change between edges */
    float height;
    uint64_t height_frame;
    float steepest; /* The steepest change of the edge that is being followed, or 0. */
    uint64_t steepest_frame;

    float last_bit;

    struct stay stay;       /* The present stay. Its level is 0 until an edge shows it. */
    bool has_stay_start;    /* It is false at the first frame, and after skipped ones. */
    struct idle_level idle; /* holds the stays until it is known which are pulses */
    int guessed_polarity;   /* the level that lies away from zero; 0 until the first edge */
    int polarity;           /* the level of a pulse; 0 until that is settled */
    uint64_t onset_frame, allowed_frame;
    uint64_t n_pulses, n_too_fast;
    bool has_other_sound;
};

struct pulse_finder *pulse_finder_create(uint32_t rate_hz, pulse_fn *on_pulse, void *user)
{
    struct pulse_finder *self = NEW(struct pulse_finder);
    self->on_pulse = on_pulse;
    self->user = user;
    self->rate_hz = rate_hz;
    self->reach = (uint64_t)fmax(2, round(reach_s * rate_hz));
    return self;
}

void pulse_finder_destroy(struct pulse_finder *finder)
{
    free(finder);
}

static float sample_at(const struct pulse_finder *self, uint64_t frame)
{
    return self->history[frame % HISTORY];
}

/* The rate of pulses is limited by a leaky bucket, which holds a tenth of a second's worth. */
static bool is_too_fast(struct pulse_finder *self, uint64_t frame)
{
    if (self->allowed_frame > frame + self->rate_hz / 10) {
        self->allowed_frame = frame + self->rate_hz;
        return true;
    }
    self->allowed_frame = size_max(self->allowed_frame, frame) + self->rate_hz / MAX_PULSES_PER_S;
    return false;
}

static void take_stay(struct pulse_finder *self, struct stay stay)
{
    if (stay.level != self->polarity)
        return;
    bool is_kept = !is_too_fast(self, stay.end_frame);
    self->n_pulses += is_kept;
    self->n_too_fast += !is_kept;
    if (is_kept && self->on_pulse)
        self->on_pulse(self->user, stay.first_frame, stay.end_frame);
}

/* The present stay has lasted at least until this frame. */
static void note_unfinished_stay(struct pulse_finder *self, uint64_t frame)
{
    self->stay.end_frame = frame;
    if (!self->polarity && self->stay.level)
        idle_level_add_partial(&self->idle, self->stay);
}

static void settle_polarity(struct pulse_finder *self)
{
    int idle_level = idle_level_decide(&self->idle);
    self->polarity = idle_level ? -idle_level : self->guessed_polarity;
    for (size_t i = 0; i < self->idle.n_stays; i++)
        take_stay(self, self->idle.stays[i]);
}

static void settle_if_ready(struct pulse_finder *self, uint64_t frame)
{
    if (self->polarity || !idle_level_is_ready(&self->idle, frame, self->rate_hz))
        return;
    note_unfinished_stay(self, frame);
    settle_polarity(self);
}

static void take_edge(struct pulse_finder *self, uint64_t frame, float before, float after)
{
    int level = after > before ? 1 : -1;
    if (!self->guessed_polarity)
        self->guessed_polarity = larger(before, after) < -smaller(before, after) / 4 ? -1 : 1;
    /* A verdict must come early, and is the same whichever level is the pulse. */
    if (!self->on_pulse)
        self->polarity = self->guessed_polarity;
    settle_if_ready(self, frame);
    if (level == self->polarity) {
        self->has_other_sound |= self->n_pulses && (double)(frame - self->onset_frame) <
                                                       min_plain_period_s * self->rate_hz;
        self->onset_frame = frame;
    }
    struct stay ended = {-level, self->stay.first_frame, frame};
    bool is_whole = self->has_stay_start && self->stay.level == ended.level;
    if (is_whole && self->polarity)
        take_stay(self, ended);
    else if (is_whole)
        idle_level_add(&self->idle, ended);
    else if (!self->has_stay_start)
        idle_level_add_partial(&self->idle, ended);
    self->stay = (struct stay){level, frame, frame};
    self->has_stay_start = true;
}

static void skip_to(struct pulse_finder *self, uint64_t frame)
{
    note_unfinished_stay(self, self->next_frame);
    self->start_frame = self->next_frame = frame;
    self->stay = (struct stay){0, frame, frame};
    self->has_stay_start = false;
    self->steepest = 0;
}

static float mean_of(const struct pulse_finder *self, uint64_t first, uint64_t end, float *range)
{
    float sum = 0, low = INFINITY, high = -INFINITY;
    for (uint64_t frame = first; frame < end; frame++) {
        sum += sample_at(self, frame);
        low = smaller(low, sample_at(self, frame));
        high = larger(high, sample_at(self, frame));
    }
    *range = larger(*range, high - low);
    return sum / (float)(end - first);
}

/* An edge is judged once the level has been seen on both sides of its steepest change. */
static void end_edge(struct pulse_finder *self)
{
    uint64_t middle = self->steepest_frame;
    float wobble = 0;
    float before = mean_of(self, middle - 2 * self->reach, middle - self->reach, &wobble);
    float after = mean_of(self, middle + self->reach, middle + 2 * self->reach, &wobble);
    self->steepest = 0;
    float height = fabsf(after - before);
    self->height *=
        powf(height_decay_per_s, (float)(middle - self->height_frame) / (float)self->rate_hz);
    self->height_frame = middle;
    if (height < min_height_share * self->height)
        return;
    self->has_other_sound |= wobble > larger(max_wobble_share * height, 2 * min_height);
    if (height < min_height || wobble > max_wobble_share * height)
        return;
    self->height = height;
    uint64_t frame = middle - self->reach;
    while (frame < middle + self->reach &&
           (sample_at(self, frame) - (before + after) / 2) * (after - before) < 0)
        frame++;
    take_edge(self, frame, before, after);
    uint64_t rest_frames = size_min((size_t)(plain_rest_s * self->rate_hz), HISTORY / 2);
    if (self->stay.level == self->polarity &&
        middle >= self->start_frame + rest_frames + self->reach) {
        mean_of(self, middle - self->reach - rest_frames, middle - self->reach, &wobble);
        self->has_other_sound |= wobble > max_wobble_share * height;
    }
}

static void take_sample(struct pulse_finder *self, float sample)
{
    uint64_t frame = self->next_frame++;
    self->history[frame % HISTORY] = sample;
    if (frame < self->start_frame + 3 * self->reach)
        return;
    /* The change is taken over two frames, since a band-limited edge is spread over that many. */
    float change = fabsf(sample - sample_at(self, frame - 2));
    bool is_steep = change > larger(min_height / 4, noise_factor * self->noise);
    self->noise += 0.001F * (smaller(change, 2 * self->noise + min_height / 4) - self->noise);
    if (is_steep && change > self->steepest) {
        self->steepest = change;
        self->steepest_frame = frame;
    }
    if (self->steepest > 0 && frame + 1 >= self->steepest_frame + 2 * self->reach)
        end_edge(self);
}

void pulse_finder_push(struct pulse_finder *finder, const float *samples, size_t n_frames,
                       uint64_t first_frame)
{
    if (first_frame != finder->next_frame)
        skip_to(finder, first_frame);
    for (size_t i = 0; i < n_frames; i++)
        take_sample(finder, samples[i]);
    /* An edge is known only a few reaches after it has passed. */
    settle_if_ready(finder, size_max(size_less(finder->next_frame, 4 * finder->reach),
                                     finder->stay.first_frame));
}

VECTORISED static float range_of(const float *samples, size_t n)
{
    float low = INFINITY, high = -INFINITY;
#pragma omp simd reduction(min : low) reduction(max : high)
    for (size_t i = 0; i < n; i++) {
        low = smaller(low, samples[i]);
        high = larger(high, samples[i]);
    }
    return high - low;
}

void pulse_finder_screen(struct pulse_finder *finder, const float *samples, size_t n_frames,
                         uint64_t first_frame)
{
    if (pulse_finder_verdict(finder) != PULSES_ABSENT &&
        (finder->polarity || range_of(samples, n_frames) > min_plain_height))
        pulse_finder_push(finder, samples, n_frames, first_frame);
}

void pulse_finder_push_lowest_bits(struct pulse_finder *finder, const float *samples,
                                   size_t n_frames, uint64_t first_frame)
{
    if (first_frame != finder->next_frame)
        skip_to(finder, first_frame);
    finder->next_frame = first_frame + n_frames;
    for (size_t i = 0; i < n_frames; i++) {
        float bit = (float)(lrintf(samples[i] * 32768) & 1);
        if (bit != finder->last_bit && first_frame + i > finder->start_frame)
            take_edge(finder, first_frame + i, finder->last_bit, bit);
        finder->last_bit = bit;
    }
    settle_if_ready(finder, finder->next_frame);
}

void pulse_finder_finish(struct pulse_finder *finder)
{
    if (!finder || finder->polarity)
        return;
    note_unfinished_stay(finder, finder->next_frame);
    settle_polarity(finder);
}

enum pulse_verdict pulse_finder_verdict(const struct pulse_finder *finder)
{
    return finder->has_other_sound || finder->n_too_fast ? PULSES_ABSENT
           : finder->n_pulses >= MIN_PLAIN_PULSES        ? PULSES_PLAIN
                                                         : PULSES_UNKNOWN;
}

uint64_t pulse_finder_n_too_fast(const struct pulse_finder *finder)
{
    return finder->n_too_fast;
}
