#include "core/detect/network_method.h"

#include "core/detect/dip.h"
#include "core/detect/reporter.h"
#include "core/memory.h"
#include "core/spectrum/broadband.h"

#include <stdlib.h>

/* The first output announces a call above the first of these, and must fall below the second before
 * it announces another. A lower limit would gain 1 ms, and double the retracts. */
static const float sure_onset_log_odds = 1.5F;
static const float quiet_onset_log_odds = -1;
static const float max_log_odds = 1000;

struct network_method {
    const struct network *network;
    const struct spectrogram *spectrogram;
    struct broadband *broadband;
    struct feature_meter *meter;
    struct activations activations;
    struct reporter reporter;
    size_t step_columns;
    size_t
        overlong_columns; /* This is max_duration_ms, and the time that it takes to know of it. */

    uint64_t next_column;
    uint64_t n_steps;   /* These are counted from the latest restart. */
    uint64_t loud_from; /* Every column since this one has had sound. */
    bool is_sounding;   /* This is the first output's verdict. */
    bool is_ignoring;
};

static bool is_sounding(const void *user)
{
    return ((const struct network_method *)user)->is_sounding;
}

static struct span open_call(const void *user)
{
    const struct reporter *reporter = &((const struct network_method *)user)->reporter;
    return decoder_is_sure(&reporter->decoder) ? reporter_open_sound(reporter) : (struct span){0};
}

/* Loud sound in which the network hears no call may be new background, and so is not settled. */
static uint64_t sound_start(const void *user)
{
    const struct network_method *self = user;
    const struct reporter *reporter = &self->reporter;
    uint64_t judged_until = reporter->decoder.next_step * reporter->step_columns;
    uint64_t first = reporter->decoder.is_open ? reporter_open_sound(reporter).first
                                               : size_min(self->loud_from, judged_until);
    return size_max(size_max(first, reporter->settled_until),
                    size_less(self->next_column, self->overlong_columns + 1));
}

static void restart(void *user, uint64_t column)
{
    struct network_method *self = user;
    if (self->n_steps)
        activations_clear(&self->activations);
    feature_meter_restart(self->meter);
    broadband_reset(self->broadband);
    reporter_restart(&self->reporter, self->reporter.decoder.decoding,
                     column - column % self->step_columns);
    self->reporter.settled_until = self->next_column = self->loud_from = column;
    self->n_steps = 0;
    self->is_sounding = self->is_ignoring = false;
}

static void judge_step(struct network_method *self, const struct step_features *features)
{
    network_run(self->network, &self->activations, features, self->n_steps, 1);
    const float *log_odds = activations_at(&self->activations, CALL_LAYER, self->n_steps);
    for (size_t tick = 0; tick < STEP_TICKS && self->n_steps >= LOOKAHEAD_STEPS; tick++) {
        /* The weights of a model file may overflow. This also turns NaN into silence. */
        float bounded = smaller(larger(log_odds[tick], -max_log_odds), max_log_odds);
        self->is_ignoring &= bounded > 0;
        reporter_add(&self->reporter, self->is_ignoring ? QUIET_LOG_ODDS : bounded);
    }
    self->n_steps++;
}

static void watch_for_onset(struct network_method *self)
{
    float log_odds = *activations_at(&self->activations, ONSET_LAYER, self->n_steps - 1);
    bool was_sounding = self->is_sounding;
    self->is_sounding = log_odds > (was_sounding ? quiet_onset_log_odds : sure_onset_log_odds);
    if (self->is_sounding && !was_sounding && !self->is_ignoring)
        reporter_announce(&self->reporter,
                          size_max(size_less(self->next_column, self->step_columns),
                                   self->reporter.settled_until));
}

static enum column_kind add(void *user, const float *background, uint64_t column)
{
    struct network_method *self = user;
    self->next_column = column + 1;
    column_set_noise(self->spectrogram, column, background, self->broadband);
    struct step_features features;
    if (feature_meter_add(self->meter, column, background, &features)) {
        judge_step(self, &features);
        watch_for_onset(self);
    }
    bool has_sound = self->is_sounding || column_has_sound(self->spectrogram, column, background);
    if (!has_sound)
        self->loud_from = self->next_column;
    if (self->next_column - sound_start(self) > self->overlong_columns)
        return COLUMN_OVERLONG;
    return self->is_ignoring ? COLUMN_IGNORED : has_sound ? COLUMN_SOUND : COLUMN_BACKGROUND;
}

static uint64_t give_up(void *user)
{
    struct network_method *self = user;
    struct reporter *reporter = &self->reporter;
    self->loud_from = self->next_column;
    /* The network listens on through noise in which it hears no call. */
    if (!reporter->decoder.is_open)
        return self->next_column;
    struct span sound = reporter_open_sound(reporter);
    uint64_t dip = find_deepest_dip(self->spectrogram, sound);
    if (dip) {
        reporter_add_call(reporter, (struct span){sound.first, dip});
        restart(self, dip);
    } else {
        reporter_restart(reporter, reporter->decoder.decoding,
                         reporter->decoder.next_step * reporter->step_columns);
        self->is_ignoring = true;
    }
    return dip;
}

static void finish(void *user, uint64_t next_frame)
{
    (void)next_frame;
    struct network_method *self = user;
    for (size_t i = 0; i < LOOKAHEAD_STEPS && self->n_steps; i++)
        judge_step(self, &(struct step_features){0});
    reporter_finish(&self->reporter);
    restart(self, 0);
}

static void destroy(void *user)
{
    struct network_method *self = user;
    activations_free(&self->activations);
    feature_meter_destroy(self->meter);
    broadband_destroy(self->broadband);
    free(self);
}

struct detection_method network_method(const struct network *network, struct decoding decoding,
                                       const struct detector_config *config,
                                       const struct spectrogram *spectrogram,
                                       struct findings *findings)
{
    struct network_method *self = NEW(struct network_method);
    self->network = network;
    self->spectrogram = spectrogram;
    self->broadband = broadband_create(spectrogram, config->kind, 1);
    self->meter = feature_meter_create(spectrogram, config);
    self->activations = activations_create(1);
    self->reporter =
        (struct reporter){spectrogram, findings, tick_columns(spectrogram),
                          spectrogram_columns_in(spectrogram, config->max_duration_ms)};
    reporter_restart(&self->reporter, decoding, 0);
    self->step_columns = STEP_TICKS * self->reporter.step_columns;
    self->overlong_columns = self->reporter.max_columns +
                             (LOOKAHEAD_STEPS + 2) * self->step_columns +
                             (size_t)(2 * decoding.gap) * self->reporter.step_columns;
    return (struct detection_method){self,      add,     finish,  destroy,    sound_start,
                                     open_call, restart, give_up, is_sounding};
}
