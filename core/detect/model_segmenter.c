#include "core/detect/model_segmenter.h"

#include "core/memory.h"

#include <stdlib.h>

enum {
    N_CONTEXT_SUMS = STEPS_BEFORE + STEPS_AFTER + 2,
    N_KEPT_SUMS = 8 * N_CONTEXT_SUMS, /* With so many, they are seldom moved to the front. */
    PATIENCE_STEPS = 10, /* The model may have a call begin this much later than its onset. */
    MAX_OPEN_ONSETS = 128,
};

struct model_segmenter {
    const struct model *model;
    const struct spectrogram *spectrogram;
    struct segmenter *rules;
    struct sound_ids suggestion_ids;
    struct findings suggestions; /* The findings of the rules. */
    struct findings *findings;
    struct cue_meter *cue_meter;
    struct cue_sink sink;
    size_t step_columns, max_columns;

    uint64_t next_column;  /* The first that has not given cues. */
    uint64_t first_column; /* The columns before it were digital silence, and are in no call. */
    struct cue_sums sums[N_KEPT_SUMS];
    size_t n_sums;
    uint64_t n_steps;
    struct decoder decoder;
    struct open_onset {
        uint64_t id, column;
    } onsets[MAX_OPEN_ONSETS]; /* The oldest comes first. */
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

static void restart_model(struct model_segmenter *self)
{
    self->n_sums = 1;
    for (size_t i = 0; i < STEPS_BEFORE; i++)
        add_sums(self, cues_of_quiet());
    self->n_steps = self->first_column = 0;
    self->decoder = decoder_start(self->model->decoding);
}

static void announce(struct model_segmenter *self, uint64_t column)
{
    uint64_t frame = spectrogram_segment_of(self->spectrogram, (struct span){column}).onset_frame;
    self->onsets[self->n_onsets++] =
        (struct open_onset){findings_add_onset(self->findings, frame), column};
}

/* Returns the id of the oldest onset, which the caller answers. */
static uint64_t close_oldest_onset(struct model_segmenter *self)
{
    uint64_t id = self->onsets[0].id;
    memmove(self->onsets, self->onsets + 1, --self->n_onsets * sizeof *self->onsets);
    return id;
}

static void retract_before(struct model_segmenter *self, uint64_t column)
{
    while (self->n_onsets && self->onsets[0].column < column)
        findings_add_retract(self->findings, close_oldest_onset(self));
}

static struct span columns_of(const struct model_segmenter *self, struct step_span steps)
{
    uint64_t first = (uint64_t)llround(steps.from * (double)self->step_columns);
    uint64_t end = (uint64_t)llround(steps.to * (double)self->step_columns);
    first = size_max(first, self->first_column);
    return (struct span){first, size_max(first, size_min(end, self->spectrogram->n_columns))};
}

static void report_call(struct model_segmenter *self, struct span span)
{
    if (span_length(span) && span_length(span) <= self->max_columns) {
        if (!self->n_onsets)
            announce(self, span.first);
        findings_add_call(self->findings, close_oldest_onset(self),
                          spectrogram_segment_of(self->spectrogram, span));
    }
    retract_before(self, span.end);
}

static void judge_step(struct model_segmenter *self, struct cues cues)
{
    add_sums(self, cues);
    if (++self->n_steps <= STEPS_AFTER)
        return;
    const struct cue_sums *step = &self->sums[self->n_sums - STEPS_AFTER - 2];
    struct decoder *decoder = &self->decoder;
    struct step_span call;
    if (decoder_add(decoder, network_log_odds(&self->model->network, step), &call))
        report_call(self, columns_of(self, call));

    /* A sound that is too long to be a call keeps no onset waiting. */
    struct span open = columns_of(self, decoder->span);
    if (!decoder->is_open || span_length(open) > self->max_columns)
        retract_before(self, size_less(decoder->next_step, PATIENCE_STEPS) * self->step_columns);
    else if (decoder_is_sure(decoder) && !self->n_onsets)
        announce(self, open.first);
}

static void take_step(struct model_segmenter *self, struct cues cues)
{
    if (self->sink.take)
        self->sink.take(self->sink.user, cues);
    if (self->model)
        judge_step(self, cues);
}

static void take_suggestions(struct model_segmenter *self)
{
    for (struct squeak_finding finding; findings_take(&self->suggestions, &finding);) {
        struct span span = spectrogram_span_of(self->spectrogram, finding_frames(&finding));
        if (finding.kind == SQUEAK_CALL)
            cue_meter_note_call(self->cue_meter, span);
        /* The rules sometimes search a stretch again, after the model has judged it. */
        bool is_past = span.first / self->step_columns + PATIENCE_STEPS < self->decoder.next_step;
        if (!self->model)
            findings_add(self->findings, finding);
        else if (finding.kind == SQUEAK_ONSET && !is_past && self->n_onsets < MAX_OPEN_ONSETS)
            announce(self, span.first);
    }
}

/* A column gives cues only when it is first searched, since the model cannot go back. */
static enum column_kind add(void *user, const float *background, uint64_t column)
{
    struct model_segmenter *self = user;
    enum column_kind kind = segmenter_add(self->rules, background, column);
    take_suggestions(self);
    if (column < self->next_column)
        return kind;
    if (column > self->next_column)
        self->first_column = column;
    for (uint64_t step = self->next_column / self->step_columns; step < column / self->step_columns;
         step++)
        take_step(self, cues_of_quiet());
    self->next_column = column + 1;
    struct cues cues;
    if (cue_meter_add(self->cue_meter, column, background, segmenter_evidence(self->rules),
                      segmenter_open_call(self->rules), &cues))
        take_step(self, cues);
    return kind;
}

static void finish(void *user, uint64_t next_frame)
{
    (void)next_frame;
    struct model_segmenter *self = user;
    segmenter_finish(self->rules);
    take_suggestions(self);
    cue_meter_restart(self->cue_meter);
    self->next_column = 0;
    if (!self->model)
        return;
    for (size_t i = 0; i < STEPS_AFTER; i++)
        judge_step(self, cues_of_quiet());
    for (struct step_span call; self->decoder.is_open;)
        if (decoder_add(&self->decoder, QUIET_LOG_ODDS, &call))
            report_call(self, columns_of(self, call));
    retract_before(self, UINT64_MAX);
    restart_model(self);
}

static void destroy(void *user)
{
    struct model_segmenter *self = user;
    cue_meter_destroy(self->cue_meter);
    free(self->suggestions.items);
    free(self);
}

struct detection_method model_segmenter_method(const struct detector_config *config,
                                               const struct spectrogram *spectrogram,
                                               struct segmenter *rules, struct cue_sink sink,
                                               struct findings *findings)
{
    struct model_segmenter *self = NEW(struct model_segmenter);
    self->model = config->model;
    self->spectrogram = spectrogram;
    self->rules = rules;
    self->suggestions.ids = self->model ? &self->suggestion_ids : findings->ids;
    segmenter_report_to(rules, &self->suggestions);
    self->findings = findings;
    self->cue_meter = cue_meter_create(spectrogram, config);
    self->sink = sink;
    self->step_columns = step_columns(spectrogram);
    self->max_columns = spectrogram_columns_in(spectrogram, config->max_duration_ms);
    if (self->model)
        restart_model(self);
    return (struct detection_method){add, finish, destroy, self};
}
