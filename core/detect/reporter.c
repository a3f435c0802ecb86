#include "core/detect/reporter.h"

/* The log odds may have a call begin this much later than its onset. */
static const double patience_ms = 20;

static void announce(struct reporter *self, uint64_t column)
{
    uint64_t frame = spectrogram_segment_of(self->spectrogram, (struct span){column}).onset_frame;
    self->onsets[self->n_onsets++] =
        (struct open_onset){findings_add_onset(self->findings, frame), column};
}

/* Returns the id of the oldest onset, which the caller answers. */
static uint64_t close_oldest_onset(struct reporter *self)
{
    uint64_t id = self->onsets[0].id;
    memmove(self->onsets, self->onsets + 1, --self->n_onsets * sizeof *self->onsets);
    return id;
}

static void retract_before(struct reporter *self, uint64_t column)
{
    while (self->n_onsets && self->onsets[0].column < column)
        findings_add_retract(self->findings, close_oldest_onset(self));
}

/* Returns the first column at which an onset could still be confirmed by a call yet to begin. */
static uint64_t earliest_onset(const struct reporter *self)
{
    return size_less(self->decoder.next_step * self->step_columns,
                     spectrogram_columns_in(self->spectrogram, patience_ms));
}

static struct span columns_of(const struct reporter *self, struct step_span steps)
{
    uint64_t first = (uint64_t)llround(steps.from * (double)self->step_columns);
    uint64_t end = (uint64_t)llround(steps.to * (double)self->step_columns);
    first = size_max(first, self->settled_until);
    return (struct span){first, size_max(first, size_min(end, self->spectrogram->n_columns))};
}

void reporter_restart(struct reporter *reporter, struct decoding decoding, uint64_t column)
{
    retract_before(reporter, UINT64_MAX);
    reporter->decoder = decoder_start(decoding);
    reporter->decoder.next_step = column / reporter->step_columns;
    reporter->settled_until = column;
}

void reporter_announce(struct reporter *reporter, uint64_t column)
{
    if (column >= earliest_onset(reporter) && reporter->n_onsets < MAX_OPEN_ONSETS)
        announce(reporter, column);
}

void reporter_add_call(struct reporter *reporter, struct span call)
{
    if (span_length(call) && span_length(call) <= reporter->max_columns) {
        struct squeak_segment frames = spectrogram_segment_of(reporter->spectrogram, call);
        /* The open onsets may all be those of later calls. */
        bool is_announced = reporter->n_onsets && reporter->onsets[0].column < call.end;
        uint64_t id = is_announced ? close_oldest_onset(reporter)
                                   : findings_add_onset(reporter->findings, frames.onset_frame);
        findings_add_call(reporter->findings, id, frames);
    }
    retract_before(reporter, call.end);
    reporter->settled_until = call.end;
}

struct span reporter_open_sound(const struct reporter *reporter)
{
    return reporter->decoder.is_open ? columns_of(reporter, reporter->decoder.span)
                                     : (struct span){0};
}

void reporter_add(struct reporter *reporter, float log_odds)
{
    struct step_span call;
    if (decoder_add(&reporter->decoder, log_odds, &call))
        reporter_add_call(reporter, columns_of(reporter, call));
    /* A sound that is too long to be a call keeps no onset waiting. */
    struct span open = reporter_open_sound(reporter);
    if (!reporter->decoder.is_open || span_length(open) > reporter->max_columns)
        retract_before(reporter, earliest_onset(reporter));
    else if (decoder_is_sure(&reporter->decoder) && !reporter->n_onsets)
        announce(reporter, open.first);
}

void reporter_finish(struct reporter *reporter)
{
    while (reporter->decoder.is_open)
        reporter_add(reporter, QUIET_LOG_ODDS);
    retract_before(reporter, UINT64_MAX);
}
