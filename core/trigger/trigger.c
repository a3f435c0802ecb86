#include "core/trigger/trigger.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"

#include <stdlib.h>

/* A call that is first heard later than this after the chosen moment has missed it. */
static const double max_late_ms = 10;
/* Renditions of one syllable differ by less than this share of their pitch. */
static const double usual_pitch_range = 0.1;

void trigger_free(struct trigger *trigger)
{
    free(trigger->renditions);
}

static bool has_percentile(const struct rule *rule)
{
    return !isnan(rule->min_percentile) || !isnan(rule->max_percentile);
}

bool trigger_needs_renditions(const struct trigger *trigger)
{
    return has_percentile(&trigger->rule) && trigger->n_renditions < MIN_RENDITIONS;
}

static double percentile_hz(const float *sorted_hz, size_t count, double percentile)
{
    return isnan(percentile) ? NAN : sorted_quantile(sorted_hz, count, percentile / 100);
}

static void find_percentiles(struct trigger *self)
{
    if (self->n_renditions < MIN_RENDITIONS)
        return;
    float *pitches_hz = NEW_ARRAY(float, self->n_renditions);
    for (size_t i = 0; i < self->n_renditions; i++)
        pitches_hz[i] = self->renditions[i].pitch_hz;
    vector_sort(pitches_hz, self->n_renditions);
    self->low_percentile_hz =
        percentile_hz(pitches_hz, self->n_renditions, self->rule.min_percentile);
    self->median_hz = percentile_hz(pitches_hz, self->n_renditions, 50);
    self->high_percentile_hz =
        percentile_hz(pitches_hz, self->n_renditions, self->rule.max_percentile);
    free(pitches_hz);
}

static void remove_rendition(struct trigger *self, size_t index)
{
    memmove(self->renditions + index, self->renditions + index + 1,
            (--self->n_renditions - index) * sizeof *self->renditions);
}

static void append_rendition(struct trigger *self, uint64_t call, double pitch_hz)
{
    if (self->n_renditions == (size_t)self->rule.n_renditions)
        remove_rendition(self, 0);
    RESERVE(self->renditions, self->capacity, self->n_renditions + 1);
    /* A pitch is rounded as in the store, so that a restart changes no limit. */
    self->renditions[self->n_renditions++] =
        (struct rendition_pitch){call, (float)(round(10 * pitch_hz) / 10)};
}

void trigger_add_rendition(struct trigger *trigger, uint64_t call, double pitch_hz)
{
    if (isnan(pitch_hz) || isnan(trigger->rule.at_ms))
        return;
    append_rendition(trigger, call, pitch_hz);
    find_percentiles(trigger);
}

void trigger_add_past(struct trigger *trigger, const double *pitches_hz, size_t count)
{
    for (size_t i = 0; i < count && !isnan(trigger->rule.at_ms); i++)
        append_rendition(trigger, 0, pitches_hz[i]);
    find_percentiles(trigger);
}

void trigger_take_over(struct trigger *trigger, const struct trigger *older)
{
    trigger->n_fired = older->n_fired;
    trigger->last_fired_s = older->last_fired_s;
    trigger->decided_call = older->decided_call;
    const struct rule *rule = &trigger->rule, *old = &older->rule;
    if (older->n_renditions < trigger->n_renditions || rule->at_ms != old->at_ms ||
        strcmp(rule->type, old->type) != 0 || strcmp(rule->after, old->after) != 0)
        return;
    trigger->n_renditions = 0;
    for (size_t i = 0; i < older->n_renditions; i++)
        append_rendition(trigger, older->renditions[i].call, older->renditions[i].pitch_hz);
    find_percentiles(trigger);
}

void trigger_forget_rendition(struct trigger *trigger, uint64_t call)
{
    for (size_t i = trigger->n_renditions; i-- && trigger->renditions[i].call >= call;)
        if (trigger->renditions[i].call == call) {
            remove_rendition(trigger, i);
            find_percentiles(trigger);
        }
}

/* The draw depends on the number of the firing alone, so a restart goes on with the sequence. */
static bool is_catch_trial(const struct trigger *self)
{
    struct random seeded = {self->stream + (uint64_t)self->rule.seed};
    struct random random = {random_bits(&seeded) + self->n_fired};
    return random_between(&random, 0, 1) < self->rule.catch_share;
}

/* A limit that is NaN is met by anything, and any other is not met by NaN. */
static bool is_within(double value, double min, double max)
{
    return (isnan(min) || value >= min) && (isnan(max) || value <= max);
}

/* Now and then a harmonic is taken for the fundamental, or the reverse. Labs avoid that by looking
 * in a band that they set by hand. Here the syllable's recent renditions give the band. */
double pitch_in_usual_octave(double pitch_hz, double median_hz)
{
    static const double factors[] = {1.0 / 3, 0.5, 2, 3};
    for (size_t i = 0; i < COUNT_OF(factors); i++)
        if (fabs(factors[i] * pitch_hz / median_hz - 1) < usual_pitch_range)
            return factors[i] * pitch_hz;
    return pitch_hz;
}

static enum trigger_outcome judge(const struct trigger *self, const struct sounding *sounding,
                                  struct ruling limits)
{
    if (trigger_needs_renditions(self))
        return TRIGGER_BASELINE;
    if (!is_within(limits.pitch_hz, limits.min_hz, limits.max_hz) ||
        !is_within(sounding->level_dbfs, self->rule.min_dbfs, NAN))
        return TRIGGER_ESCAPE;
    /* A clock that has been set back leaves it free to fire. */
    double rest_ms = 1e3 * (sounding->clock_s - self->last_fired_s);
    return !sounding->is_in_hours                               ? TRIGGER_OFF
           : rest_ms >= 0 && rest_ms < self->rule.refractory_ms ? TRIGGER_REFRACTORY
           : is_catch_trial(self)                               ? TRIGGER_CATCH
                                                                : TRIGGER_HIT;
}

bool trigger_decide(struct trigger *trigger, const struct sounding *sounding, struct ruling *ruling)
{
    const struct rule *rule = &trigger->rule;
    bool has_moment = !isnan(rule->at_ms);
    if (trigger->decided_call == sounding->call || sounding->at_ms < rule->at_ms)
        return false;
    if (has_moment)
        trigger->decided_call = sounding->call;
    if (sounding->at_ms > rule->at_ms + max_late_ms || !sounding->has_type ||
        !sounding->follows_type)
        return false;

    bool has_renditions = trigger->n_renditions >= MIN_RENDITIONS;
    ruling->pitch_hz = has_renditions && sounding->is_song && rule->type[0]
                           ? pitch_in_usual_octave(sounding->pitch_hz, trigger->median_hz)
                           : sounding->pitch_hz;
    ruling->min_hz = fmax(rule->min_hz, has_renditions ? trigger->low_percentile_hz : NAN);
    ruling->max_hz = fmin(rule->max_hz, has_renditions ? trigger->high_percentile_hz : NAN);
    ruling->outcome = judge(trigger, sounding, *ruling);
    if (ruling->outcome == TRIGGER_ESCAPE && !has_moment)
        return false;
    trigger->decided_call = sounding->call;
    if (outcome_fires(ruling->outcome)) {
        trigger->n_fired++;
        trigger->last_fired_s = sounding->clock_s;
    }
    return true;
}
