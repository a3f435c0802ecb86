#include "core/detect/released/corrector.h"

#include "core/detect/model.h"
#include "core/detect/released/song_evidence.h"
#include "core/detect/reporter.h"
#include "core/detect/segmenter.h"
#include "core/memory.h"

#include <stdlib.h>

enum {
    N_CONTEXT_SUMS = STEPS_BEFORE + STEPS_AFTER + 2,
    N_KEPT_SUMS = 8 * N_CONTEXT_SUMS, /* With so many, they are seldom moved to the front. */
    /* The network's verdict comes later than the cues have it, so those of song wait this long. */
    SONG_DELAY_STEPS = LOOKAHEAD_STEPS,
    RECENT_SYLLABLES = 4,
};

struct corrector {
    const struct model *model;
    const struct spectrogram *spectrogram;
    struct detection_method base; /* This is the default detector. */
    struct sound_ids suggestion_ids;
    struct findings suggestions;             /* These are its findings. */
    struct song_evidence *song;              /* It is NULL for whistles. */
    struct span syllables[RECENT_SYLLABLES]; /* These are the network's latest calls. */
    size_t n_syllables;
    struct cue_meter *cue_meter;
    struct reporter reporter;

    uint64_t n_searched;  /* The default detector has had so many columns. */
    uint64_t next_column; /* This is the first that has not given cues. */
    struct cue_sums sums[N_KEPT_SUMS];
    size_t n_sums;
    uint64_t n_steps;
};

static void add_sums(struct corrector *self, struct cues cues)
{
    if (self->n_sums == N_KEPT_SUMS) {
        memmove(self->sums, self->sums + N_KEPT_SUMS - N_CONTEXT_SUMS,
                N_CONTEXT_SUMS * sizeof *self->sums);
        self->n_sums = N_CONTEXT_SUMS;
    }
    struct cue_sums *sums = &self->sums[self->n_sums++];
    for (size_t cue = 0; cue < N_CUES; cue++)
        sums->values[cue] = (uint16_t)(sums[-1].values[cue] + cues.values[cue]);
}

static void start_at(struct corrector *self, uint64_t column)
{
    self->n_sums = 1;
    for (size_t i = 0; i < STEPS_BEFORE; i++)
        add_sums(self, cues_of_quiet());
    self->n_steps = 0;
    self->n_searched = self->next_column = column;
    cue_meter_restart(self->cue_meter);
    memset(self->syllables, 0, sizeof self->syllables);
    reporter_restart(&self->reporter, self->model->decoding, column);
}

static void judge_step(struct corrector *self, struct cues cues)
{
    add_sums(self, cues);
    if (++self->n_steps > STEPS_AFTER)
        reporter_add(&self->reporter,
                     perceptron_log_odds(&self->model->perceptron,
                                         &self->sums[self->n_sums - STEPS_AFTER - 2]));
}

static void take_suggestions(struct corrector *self)
{
    for (struct squeak_finding finding; findings_take(&self->suggestions, &finding);) {
        struct span span = spectrogram_span_of(self->spectrogram, finding_frames(&finding));
        if (finding.kind == SQUEAK_ONSET)
            reporter_announce(&self->reporter, span.first);
        if (finding.kind == SQUEAK_CALL && self->song)
            self->syllables[self->n_syllables++ % RECENT_SYLLABLES] = span;
        else if (finding.kind == SQUEAK_CALL)
            cue_meter_note_call(self->cue_meter, span);
    }
}

static bool spans_meet(struct span a, struct span b)
{
    return size_max(a.first, b.first) < size_min(a.end, b.end);
}

static bool is_syllable(const struct corrector *self, struct span sound)
{
    bool is_met = spans_meet(sound, self->base.open_call(self->base.self));
    for (size_t i = 0; i < RECENT_SYLLABLES; i++)
        is_met |= spans_meet(sound, self->syllables[i]);
    return is_met;
}

/* Returns the open call. The perceptron has learned to correct boundaries that come from levels, so
 * the network says only which sounds are syllables. */
static struct span follow_song(struct corrector *self, struct evidence evidence)
{
    struct span sound;
    if (song_evidence_join(self->song, evidence, &sound) && is_syllable(self, sound)) {
        cue_meter_note_call(self->cue_meter, sound);
        song_evidence_note_call(self->song, sound);
    }
    sound = song_evidence_open_sound(self->song);
    return is_syllable(self, sound) ? sound : (struct span){0};
}

static void take_cues(struct corrector *self, const float *background)
{
    uint64_t column = self->next_column++;
    struct evidence evidence =
        self->song ? song_evidence_of(self->song, column) : segmenter_evidence(&self->base);
    struct span open_call =
        self->song ? follow_song(self, evidence) : self->base.open_call(self->base.self);
    struct cues cues;
    if (cue_meter_add(self->cue_meter, column, background, evidence, open_call, &cues))
        judge_step(self, cues);
}

/* A column gives cues only once, since the perceptron cannot go back. */
static enum column_kind add(void *user, const float *background, uint64_t column)
{
    struct corrector *self = user;
    if (column > self->n_searched) /* The columns before it were digital silence. */
        start_at(self, column);
    enum column_kind kind = self->base.add(self->base.self, background, column);
    take_suggestions(self);
    self->n_searched = size_max(self->n_searched, column + 1);
    if (self->next_column + (self->song ? SONG_DELAY_STEPS * self->reporter.step_columns : 0) <=
        column)
        take_cues(self, background);
    return kind;
}

static void finish(void *user, uint64_t next_frame)
{
    struct corrector *self = user;
    self->base.finish(self->base.self, next_frame);
    take_suggestions(self);
    while (self->next_column < self->n_searched)
        take_cues(self, spectrogram_column(self->spectrogram, self->next_column).noise);
    for (size_t i = 0; i < STEPS_AFTER; i++)
        judge_step(self, cues_of_quiet());
    reporter_finish(&self->reporter);
    start_at(self, 0);
}

static uint64_t sound_start(const void *user)
{
    const struct corrector *self = user;
    return self->base.sound_start(self->base.self);
}

static bool is_sounding(const void *user)
{
    const struct detection_method *base = &((const struct corrector *)user)->base;
    return base->is_sounding(base->self);
}

static struct span open_call(const void *user)
{
    return reporter_open_sound(&((const struct corrector *)user)->reporter);
}

static void restart(void *user, uint64_t column)
{
    struct corrector *self = user;
    self->base.restart(self->base.self, column);
}

static uint64_t give_up(void *user)
{
    struct corrector *self = user;
    return self->base.give_up(self->base.self);
}

static void destroy(void *user)
{
    struct corrector *self = user;
    self->base.destroy(self->base.self);
    cue_meter_destroy(self->cue_meter);
    song_evidence_destroy(self->song);
    free(self->suggestions.items);
    free(self);
}

struct detection_method corrector_method(method_maker *make_default,
                                         const struct detector_config *config,
                                         const struct spectrogram *spectrogram,
                                         struct findings *findings)
{
    struct corrector *self = NEW(struct corrector);
    self->model = config->model;
    self->spectrogram = spectrogram;
    self->suggestions.ids = &self->suggestion_ids;
    self->base = make_default(config, spectrogram, &self->suggestions);
    self->song = config->kind == CALL_SONG ? song_evidence_create(spectrogram, config) : NULL;
    self->cue_meter = cue_meter_create(spectrogram, config);
    self->reporter =
        (struct reporter){spectrogram, findings, spectrogram_columns_in(spectrogram, STEP_MS),
                          spectrogram_columns_in(spectrogram, config->max_duration_ms)};
    start_at(self, 0);
    return (struct detection_method){self,      add,     finish,  destroy,    sound_start,
                                     open_call, restart, give_up, is_sounding};
}
