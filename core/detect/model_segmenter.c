#include "core/detect/model_segmenter.h"

#include "core/memory.h"
#include "core/numbers.h"

enum {
    N_CONTEXT_SUMS = STEPS_BEFORE + STEPS_AFTER + 2,
    N_KEPT_SUMS = 8 * N_CONTEXT_SUMS, /* so that they seldom have to be moved to the front */
    /* An onset waits for a call that the model has begin this much later. */
    PATIENCE_STEPS = 10,
};

struct model_segmenter {
    const struct model *model;
    const struct spectrogram *spectrogram;
    struct segmenter_listener listener;
    size_t step_columns, max_columns;
    uint64_t first_column; /* that a call may have */

    struct cue_sums sums[N_KEPT_SUMS];
    size_t n_sums;
    uint64_t n_steps;
    struct decoder decoder;

    uint64_t onsets[MAX_OPEN_ONSETS]; /* columns, oldest first */
    size_t n_onsets;
};

static void add_sums(struct model_segmenter *self, struct cues cues)
{
    if (self->n_sums == N_KEPT_SUMS) {
        memmove(self->sums, self->sums + N_KEPT_SUMS - N_CONTEXT_SUMS,
                N_CONTEXT_SUMS * sizeof *self->sums);
        self->n_sums = N_CONTEXT_SUMS;
    }
    self->sums[self->n_sums] = cue_sums_add(self->sums[self->n_sums - 1], cues);
    self->n_sums++;
}

static void restart(struct model_segmenter *self)
{
    self->n_sums = 1;
    for (size_t i = 0; i < STEPS_BEFORE; i++)
        add_sums(self, cues_of_quiet());
    self->n_steps = self->first_column = 0;
    self->decoder = decoder_start(self->model->decoding);
}

struct model_segmenter *model_segmenter_create(const struct model *model,
                                               const struct spectrogram *spectrogram,
                                               size_t max_columns,
                                               struct segmenter_listener listener)
{
    struct model_segmenter *self = NEW(struct model_segmenter);
    self->model = model;
    self->spectrogram = spectrogram;
    self->listener = listener;
    self->step_columns = step_columns(spectrogram);
    self->max_columns = max_columns;
    restart(self);
    return self;
}

void model_segmenter_suspect(struct model_segmenter *segmenter, uint64_t column)
{
    /* The default detector sometimes searches a stretch again, which the model has judged. */
    bool is_past = column / segmenter->step_columns + PATIENCE_STEPS < segmenter->decoder.next_step;
    if (is_past || segmenter->n_onsets == MAX_OPEN_ONSETS)
        return;
    segmenter->onsets[segmenter->n_onsets++] = column;
    segmenter->listener.onset(segmenter->listener.user, column);
}

void model_segmenter_begin_at(struct model_segmenter *segmenter, uint64_t column)
{
    segmenter->first_column = column;
}

static void drop_oldest_onset(struct model_segmenter *self)
{
    memmove(self->onsets, self->onsets + 1, --self->n_onsets * sizeof *self->onsets);
}

static void retract_before(struct model_segmenter *self, uint64_t column)
{
    while (self->n_onsets && self->onsets[0] < column) {
        drop_oldest_onset(self);
        self->listener.retract(self->listener.user);
    }
}

static struct span columns_of(const struct model_segmenter *self, struct step_span steps)
{
    uint64_t first = (uint64_t)llround(steps.from * (double)self->step_columns);
    uint64_t end = (uint64_t)llround(steps.to * (double)self->step_columns);
    first = size_max(first, self->first_column);
    return (struct span){first, size_max(first, size_min(end, self->spectrogram->n_columns))};
}

static void make_sure_of_onset(struct model_segmenter *self, struct span span)
{
    if (self->n_onsets)
        return;
    self->onsets[self->n_onsets++] = span.first;
    self->listener.onset(self->listener.user, span.first);
}

static void report_call(struct model_segmenter *self, struct span span)
{
    if (span_length(span) && span_length(span) <= self->max_columns) {
        make_sure_of_onset(self, span);
        drop_oldest_onset(self);
        self->listener.call(self->listener.user, span);
    }
    retract_before(self, span.end);
}

void model_segmenter_add(struct model_segmenter *segmenter, struct cues cues)
{
    add_sums(segmenter, cues);
    if (++segmenter->n_steps <= STEPS_AFTER)
        return;
    const struct cue_sums *step = &segmenter->sums[segmenter->n_sums - STEPS_AFTER - 2];
    struct decoder *decoder = &segmenter->decoder;
    struct step_span call;
    if (decoder_add(decoder, network_log_odds(&segmenter->model->network, step), &call))
        report_call(segmenter, columns_of(segmenter, call));

    /* A sound that is too long for a call is none, and its onsets wait no longer. */
    struct span open = columns_of(segmenter, decoder->span);
    if (!decoder->is_open || span_length(open) > segmenter->max_columns)
        retract_before(segmenter,
                       size_less(decoder->next_step, PATIENCE_STEPS) * segmenter->step_columns);
    else if (decoder_is_sure(decoder))
        make_sure_of_onset(segmenter, open);
}

void model_segmenter_finish(struct model_segmenter *segmenter)
{
    for (size_t i = 0; i < STEPS_AFTER; i++)
        model_segmenter_add(segmenter, cues_of_quiet());
    for (struct step_span call; segmenter->decoder.is_open;)
        if (decoder_add(&segmenter->decoder, QUIET_LOG_ODDS, &call))
            report_call(segmenter, columns_of(segmenter, call));
    retract_before(segmenter, UINT64_MAX);
    restart(segmenter);
}
