#include "core/listen/detector.h"

#include "core/detect/model_segmenter.h"
#include "core/detect/segmenter.h"
#include "core/listen/pings.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/spectrum/lines.h"
#include "core/spectrum/masking.h"

#include <assert.h>
#include <stdlib.h>

enum {
    MAX_RECENT_CALLS = 16,
    MAX_MASKINGS = 12,    /* of one sound, each for a copy that is recognised in it */
    RETRACED_COLUMNS = 6, /* before a sound, from which it is searched again */
    PINGS_MISSED = 5,     /* before their line is given up */
};
/* Room for a candidate's lead, and for the rounding of a given segment. */
static const double spare_ms = 50;

/* A call that a line may yet turn out to explain. */
struct recent_call {
    uint64_t onset_frame;
    struct narrow_sound sound; /* all zeros in an empty place */
};

/* While a sound is searched again under a new mask, its onset stands if it is found again. */
struct open_onset {
    uint64_t column;
    bool is_in_doubt, defers_retract;
    uint64_t doubt_until;
};

struct detector {
    struct detector_config config;
    struct detector_listener listener;
    struct spectrogram *spectrogram;
    struct noise_floor *noise_floor;
    struct lines *lines;
    struct segmenter *segmenter;
    struct cue_meter *cue_meter;   /* NULL unless cues are wanted */
    struct model_segmenter *model; /* may be NULL */
    uint64_t next_cued_column;
    struct pings pings;
    struct masking masking;
    size_t max_columns;

    struct crosstalk *crosstalk; /* may be NULL */
    struct open_onset open_onset;
    uint64_t last_call_end,
        copy_start; /* the second is UINT64_MAX unless one has just been recognised */
    int n_maskings; /* since the last call or silence */
    bool waits_for_neighbours, is_finishing;

    const struct segment *segments; /* those not yet described; NULL when searching */
    size_t n_segments;

    uint64_t first_frame;
    bool has_noise_floor;
    uint64_t next_column; /* to be processed */
    /* The end of the columns that the noise floor was last relearned from. */
    uint64_t relearned_until;
    struct recent_call recent[MAX_RECENT_CALLS];
    size_t n_calls;
};

static uint64_t onset_frame(const struct detector *self, uint64_t column)
{
    return self->first_frame + (column ? spectrogram_frame_of(self->spectrogram, column) : 0);
}

static void settle_doubt(struct detector *self)
{
    if (self->open_onset.is_in_doubt)
        self->listener.retract(self->listener.user);
    self->open_onset.is_in_doubt = false;
}

static void on_onset(void *user, uint64_t column)
{
    struct detector *self = user;
    struct open_onset *open = &self->open_onset;
    if (open->is_in_doubt && column + 2 >= open->column && column <= open->column + 2) {
        open->is_in_doubt = false;
        return;
    }
    settle_doubt(self);
    open->column = column;
    self->listener.onset(self->listener.user, onset_frame(self, column));
}

static void on_retract(void *user)
{
    struct detector *self = user;
    if (!self->open_onset.defers_retract) {
        self->listener.retract(self->listener.user);
        return;
    }
    self->open_onset.is_in_doubt = true;
    self->open_onset.doubt_until = self->next_column + RETRACED_COLUMNS;
}

static void report_interference(struct detector *self, uint64_t frame)
{
    for (struct recent_call *call = self->recent; call < self->recent + MAX_RECENT_CALLS; call++)
        if (call->onset_frame == frame)
            *call = (struct recent_call){0};
    self->listener.interference(self->listener.user, frame);
}

/* What a new line was taken for until now is taken back. */
static void take_back_lines(struct detector *self)
{
    for (const struct recent_call *call = self->recent; call < self->recent + MAX_RECENT_CALLS;
         call++)
        if (call->sound.power > 0 && lines_explain(self->lines, &call->sound))
            report_interference(self, call->onset_frame);
}

/* A ping that makes its beat clear gives the others away, and those to come become background. */
static bool is_ping(struct detector *self, const struct squeak_call *call)
{
    struct beat beat;
    if (!pings_add(&self->pings, self->config.kind, call, self->spectrogram->rate_hz, &beat))
        return false;
    for (size_t i = 0; i < beat.n_earlier; i++)
        report_interference(self, beat.earlier_frames[i]);
    lines_add(self->lines, beat.pitch_hz, beat.power, PINGS_MISSED * beat.period_ms + 1e3);
    take_back_lines(self);
    return true;
}

/* A copy is searched again once it is masked, since this cage's animal may have called over it. A
 * model cannot go back. */
static bool is_copy(struct detector *self, const struct squeak_call *call, struct span span)
{
    enum recognition found =
        self->crosstalk ? crosstalk_recognise(self->crosstalk, call, span) : NO_COPY;
    if (found == NO_COPY)
        return false;
    if (!self->model && self->n_maskings++ < MAX_MASKINGS)
        self->copy_start = size_min(self->copy_start, span.first);
    self->open_onset.defers_retract = self->copy_start != UINT64_MAX;
    return found == IS_COPY || self->open_onset.defers_retract;
}

static void on_call(void *user, struct span span)
{
    struct detector *self = user;
    uint64_t offset_frame = self->first_frame + spectrogram_frame_of(self->spectrogram, span.end);
    struct squeak_call *call = call_describe(&self->config, self->spectrogram, span,
                                             onset_frame(self, span.first), offset_frame);
    const double *values = call->measures.values;
    struct narrow_sound sound = {.column = span.first,
                                 .min_hz = values[MEASURE_MEDIAN_HZ] - values[MEASURE_SD_HZ],
                                 .max_hz = values[MEASURE_MEDIAN_HZ] + values[MEASURE_SD_HZ],
                                 .power = db_to_power(values[MEASURE_MEAN_DBFS])};
    /* The contour of an overlapped call may be on a line while the other sound is real. */
    bool is_alone = !call->measures.overlapped;
    if (call->is_below_band || is_copy(self, call, span) ||
        (is_alone && (lines_explain(self->lines, &sound) || is_ping(self, call)))) {
        call_destroy(call);
        on_retract(self);
        self->open_onset.defers_retract = false;
        return;
    }
    self->last_call_end = span.end;
    self->n_maskings = 0;
    masking_note_call(&self->masking, span.first, values[MEASURE_SNR_DB]);
    if (is_alone)
        self->recent[self->n_calls++ % MAX_RECENT_CALLS] =
            (struct recent_call){.onset_frame = call->onset_frame, .sound = sound};
    self->listener.call(self->listener.user, call);
}

/* With a model, what the segmenter finds is only a suggestion to that. */

static void on_segmenter_onset(void *user, uint64_t column)
{
    const struct detector *self = user;
    if (self->model)
        model_segmenter_suspect(self->model, column);
    else
        on_onset(user, column);
}

static void on_segmenter_retract(void *user)
{
    if (!((const struct detector *)user)->model)
        on_retract(user);
}

static void on_segmenter_call(void *user, struct span span)
{
    const struct detector *self = user;
    if (self->cue_meter)
        cue_meter_note_call(self->cue_meter, span);
    if (!self->model)
        on_call(user, span);
}

struct detector *detector_create(const struct detector_config *config, uint32_t rate_hz,
                                 struct detector_listener listener)
{
    return detector_create_in_rack(config, rate_hz, listener, NULL, NULL);
}

struct detector *detector_create_in_rack(const struct detector_config *config, uint32_t rate_hz,
                                         struct detector_listener listener, const struct rack *rack,
                                         const struct microphone *microphone)
{
    struct detector *self = NEW(struct detector);
    self->config = *config;
    self->listener = listener;
    self->spectrogram = spectrogram_create(config, rate_hz,
                                           config->max_duration_ms + config->gap_ms + spare_ms +
                                               (config->model ? MODEL_LAG_MS : 0) +
                                               (microphone ? MAX_CROSSTALK_WAIT_MS : 0));
    self->copy_start = UINT64_MAX;
    if (microphone)
        self->crosstalk = crosstalk_create(rack, microphone, self->spectrogram, &self->config);
    self->noise_floor = noise_floor_create(self->spectrogram);
    self->lines = lines_create(self->spectrogram, config);
    self->segmenter = segmenter_create(self->spectrogram, config,
                                       (struct segmenter_listener){.onset = on_segmenter_onset,
                                                                   .retract = on_segmenter_retract,
                                                                   .call = on_segmenter_call,
                                                                   .user = self});
    self->masking = masking_start(self->spectrogram);
    self->max_columns = spectrogram_columns_in(self->spectrogram, config->max_duration_ms);
    if (config->model || listener.step)
        self->cue_meter = cue_meter_create(self->spectrogram, config);
    if (config->model)
        self->model = model_segmenter_create(
            config->model, self->spectrogram, self->max_columns,
            (struct segmenter_listener){
                .onset = on_onset, .retract = on_retract, .call = on_call, .user = self});
    return self;
}

void detector_destroy(struct detector *detector)
{
    if (!detector)
        return;
    crosstalk_destroy(detector->crosstalk);
    free(detector->model);
    cue_meter_destroy(detector->cue_meter);
    segmenter_destroy(detector->segmenter);
    lines_destroy(detector->lines);
    noise_floor_destroy(detector->noise_floor);
    spectrogram_destroy(detector->spectrogram);
    free(detector);
}

struct segment segment_of(struct interval interval, uint32_t rate_hz, uint64_t first_frame)
{
    uint64_t onset = size_less((uint64_t)llround(interval.onset_s * rate_hz), first_frame);
    uint64_t offset = size_less((uint64_t)llround(interval.offset_s * rate_hz), first_frame);
    return (struct segment){onset, size_max(offset, onset + 1)};
}

void detector_use_segments(struct detector *detector, const struct segment *segments, size_t count)
{
    assert(detector->spectrogram->n_columns == 0);
    detector->segments = segments;
    detector->n_segments = count;
    free(detector->model);
    detector->model = NULL;
}

void detector_use_precomputed(struct detector *detector, const struct spectrogram *precomputed)
{
    assert(detector->spectrogram->n_columns == 0);
    assert(!precomputed || (precomputed->n_bins == detector->spectrogram->n_bins &&
                            precomputed->hop_frames == detector->spectrogram->hop_frames));
    detector->spectrogram->precomputed = precomputed;
}

const struct spectrogram *detector_spectrogram(const struct detector *detector)
{
    return detector->spectrogram;
}

const struct noise_floor *detector_noise_floor(const struct detector *detector)
{
    return detector->has_noise_floor ? detector->noise_floor : NULL;
}

void detector_set_times(struct detector *detector, uint64_t frame, double time_s, double now_s)
{
    const struct spectrogram *spectrogram = detector->spectrogram;
    double ahead_frames =
        (double)(detector->first_frame + spectrogram_frame_of(spectrogram, 0)) - (double)frame;
    if (detector->crosstalk)
        crosstalk_set_times(detector->crosstalk, time_s + ahead_frames / spectrogram->rate_hz,
                            now_s);
}

const struct crosstalk *detector_crosstalk(const struct detector *detector)
{
    return detector->crosstalk;
}

void detector_note_headroom(struct detector *detector)
{
    detector->masking.max_noise_db = INFINITY;
}

void detector_forget_quiet(struct detector *detector)
{
    masking_forget_quiet(&detector->masking);
}

bool detector_draw_strip(const struct detector *detector, uint64_t *drawn_until,
                         struct strip *strip)
{
    const struct spectrogram *spectrogram = detector->spectrogram;
    if (spectrogram->n_columns - *drawn_until > spectrogram->kept_columns ||
        !detector->has_noise_floor)
        *drawn_until = spectrogram->n_columns;
    if (*drawn_until + strip_span_columns(spectrogram) > spectrogram->n_columns)
        return false;
    strip_draw(strip, spectrogram, noise_floor_power(detector->noise_floor), *drawn_until);
    strip->start_s = (double)onset_frame(detector, *drawn_until) / spectrogram->rate_hz;
    *drawn_until += strip_span_columns(spectrogram);
    return true;
}

static struct span span_of(const struct detector *self, struct segment segment)
{
    uint64_t first =
        spectrogram_column_at(self->spectrogram, size_less(segment.onset_frame, self->first_frame));
    uint64_t end = spectrogram_column_at(self->spectrogram,
                                         size_less(segment.offset_frame, self->first_frame));
    return (struct span){first, end > first ? end : first + 1};
}

/* Describes the given segments that have ended, and any others that begin before `cut_frame`. */
static void describe_segments(struct detector *self, uint64_t cut_frame)
{
    for (; self->n_segments; self->segments++, self->n_segments--) {
        struct segment segment = *self->segments;
        struct span span = span_of(self, segment);
        if (span.end > self->next_column) {
            if (segment.onset_frame >= cut_frame || !self->next_column)
                return;
            span.end = self->next_column;
            span.first = span.first < span.end ? span.first : span.end - 1;
        }
        self->listener.onset(self->listener.user, segment.onset_frame);
        self->listener.call(self->listener.user,
                            call_describe(&self->config, self->spectrogram, span,
                                          segment.onset_frame, segment.offset_frame));
    }
}

static void search_again_from(struct detector *self, uint64_t column)
{
    segmenter_restart(self->segmenter, column);
    self->next_column = column;
}

static void note_new_lines(struct detector *self)
{
    take_back_lines(self);
    uint64_t first = segmenter_sound_start(self->segmenter);
    if (first < self->next_column)
        search_again_from(self, first);
}

/* A sound too long to be a call is first taken for new background: a tone, a fan, a step in gain.
 * Calls may have been made over it, so it is searched again. If it is still too long, it is calls
 * that have run together, and is divided. Failing that, nothing can be heard while it lasts. */
static void handle_overlong_sound(struct detector *self)
{
    struct span sound = {segmenter_sound_start(self->segmenter), self->next_column};
    /* The background may have changed some time after the sound began. */
    struct span later_half = {sound.first + span_length(sound) / 2, sound.end};
    if (later_half.first >= self->relearned_until) {
        self->relearned_until = sound.end;
        noise_floor_learn(self->noise_floor, later_half);
        lines_confirm_early(self->lines);
        note_new_lines(self);
        return;
    }
    uint64_t dip = segmenter_divide(self->segmenter);
    if (dip) {
        self->next_column = dip;
    } else {
        segmenter_ignore(self->segmenter);
        masking_note_ignored(&self->masking, sound.first);
    }
}

static void pass_on_cues(const struct detector *self, struct cues cues)
{
    if (self->listener.step)
        self->listener.step(self->listener.user, cues);
    if (self->model)
        model_segmenter_add(self->model, cues);
}

/* Only when a column is first searched, so that cues never go back. */
static void take_cues(struct detector *self, const float *background, uint64_t column)
{
    if (!self->cue_meter || column < self->next_cued_column)
        return;
    if (self->model && column > self->next_cued_column)
        model_segmenter_begin_at(self->model, column);
    size_t n_columns = step_columns(self->spectrogram);
    for (uint64_t step = self->next_cued_column / n_columns; step < column / n_columns; step++)
        pass_on_cues(self, cues_of_quiet());
    self->next_cued_column = column + 1;
    struct cues cues;
    if (cue_meter_add(self->cue_meter, column, background, segmenter_evidence(self->segmenter),
                      segmenter_open_call(self->segmenter), &cues))
        pass_on_cues(self, cues);
}

/* Returns whether the column is background. */
static bool search_column(struct detector *self, const float *background, uint64_t column)
{
    enum column_kind kind = segmenter_add(self->segmenter, background, column);
    take_cues(self, background, column);
    if (kind == COLUMN_OVERLONG)
        handle_overlong_sound(self);
    else if (masking_add(&self->masking, column, kind == COLUMN_IGNORED))
        self->listener.masked(self->listener.user, self->masking.is_masked,
                              onset_frame(self, self->masking.since_column));
    return kind == COLUMN_BACKGROUND;
}

static bool describe_column(struct detector *self, const float *background, uint64_t column)
{
    segmenter_set_noise(self->segmenter, background, column);
    bool is_in_call = self->n_segments && span_of(self, *self->segments).first <= column;
    describe_segments(self, 0);
    return !is_in_call;
}

static void process_column(struct detector *self)
{
    uint64_t column = self->next_column++;
    const float *background =
        lines_background(self->lines, noise_floor_power(self->noise_floor), column);
    if (self->crosstalk)
        background = crosstalk_background(self->crosstalk, background, column);
    if ((self->segments ? describe_column : search_column)(self, background, column) &&
        !(self->crosstalk && crosstalk_has_masked_sound(self->crosstalk, column)))
        noise_floor_add(self->noise_floor, column);
    if (self->next_column > self->open_onset.doubt_until && self->copy_start == UINT64_MAX) {
        settle_doubt(self);
        self->n_maskings *= segmenter_sound_start(self->segmenter) < self->next_column;
    }
}

static void search_under_new_mask(struct detector *self, uint64_t sound_start)
{
    self->open_onset.defers_retract = true;
    search_again_from(self,
                      size_max(self->last_call_end, size_less(sound_start, RETRACED_COLUMNS)));
    self->open_onset.defers_retract = false;
    self->copy_start = UINT64_MAX;
}

/* The search runs a little ahead of the mask, so that an onset waits for no neighbour. */
static void search_masked_columns(struct detector *self)
{
    do {
        uint64_t first_masked = crosstalk_mask(self->crosstalk, self->is_finishing);
        uint64_t sound_start = segmenter_sound_start(self->segmenter);
        if (self->copy_start != UINT64_MAX)
            search_under_new_mask(self, self->copy_start);
        else if (first_masked < self->next_column && sound_start < self->next_column &&
                 !self->model)
            search_under_new_mask(self, sound_start);
        uint64_t end = crosstalk_searchable_end(self->crosstalk, !self->model);
        while (self->next_column < end && self->copy_start == UINT64_MAX)
            process_column(self);
    } while (self->copy_start != UINT64_MAX);
}

static void report_overheard(struct detector *self)
{
    struct overheard overheard;
    for (struct squeak_call *call;
         self->crosstalk && self->has_noise_floor &&
         (call = crosstalk_next_overheard(self->crosstalk, self->first_frame, self->is_finishing,
                                          &overheard));)
        self->listener.overheard(self->listener.user, call, overheard);
}

static void process_new_columns(struct detector *self)
{
    if (!self->crosstalk) {
        while (self->next_column < self->spectrogram->n_columns)
            process_column(self);
        return;
    }
    crosstalk_publish(self->crosstalk, noise_floor_power(self->noise_floor));
    if (!self->waits_for_neighbours)
        search_masked_columns(self);
}

static void learn_first_noise_floor(struct detector *self)
{
    struct span held_back = {self->next_column, self->spectrogram->n_columns};
    noise_floor_learn_first(self->noise_floor, held_back, self->config.kind, self->max_columns);
    lines_confirm_early(self->lines);
    self->has_noise_floor = true;
    /* Neighbours that began at the same time have held their sound back too. */
    self->waits_for_neighbours = true;
}

static void take_new_column(struct detector *self)
{
    bool has_new_line = lines_update(self->lines);
    if (self->has_noise_floor) {
        if (has_new_line && !self->segments)
            note_new_lines(self);
    } else if (spectrogram_is_silent(self->spectrogram, self->next_column) && !self->segments) {
        /* Digital silence says nothing of the background, so holding back begins after it. */
        segmenter_restart(self->segmenter, ++self->next_column);
    } else if (self->spectrogram->n_columns - self->next_column > self->max_columns) {
        learn_first_noise_floor(self);
    }
    if (self->has_noise_floor)
        process_new_columns(self);
}

void detector_push(struct detector *detector, const float *samples, size_t n_frames)
{
    detector->waits_for_neighbours = false;
    while (n_frames) {
        uint64_t n_columns = detector->spectrogram->n_columns;
        size_t taken = spectrogram_feed(detector->spectrogram, samples, n_frames);
        samples += taken;
        n_frames -= taken;
        if (detector->spectrogram->n_columns > n_columns)
            take_new_column(detector);
    }
    report_overheard(detector);
}

void detector_wind_up(struct detector *detector, enum winding_step step)
{
    detector->is_finishing = true;
    if (!detector->has_noise_floor)
        learn_first_noise_floor(detector);
    detector->waits_for_neighbours = step == WIND_UP_BACKGROUND;
    do {
        process_new_columns(detector);
        if (step == WIND_UP_CALLS)
            segmenter_finish(detector->segmenter);
    } while (detector->copy_start != UINT64_MAX);
    if (step == WIND_UP_CALLS && detector->model)
        model_segmenter_finish(detector->model);
    settle_doubt(detector);
}

void detector_finish(struct detector *detector, uint64_t next_frame)
{
    bool had_noise_floor = detector->has_noise_floor;
    detector_wind_up(detector, WIND_UP_CALLS);
    describe_segments(detector, next_frame ? next_frame : UINT64_MAX);
    report_overheard(detector);
    if (detector->cue_meter)
        cue_meter_restart(detector->cue_meter);

    spectrogram_reset(detector->spectrogram);
    lines_restart(detector->lines);
    masking_restart(&detector->masking);
    memset(detector->recent, 0, sizeof detector->recent);
    if (detector->crosstalk)
        crosstalk_restart(detector->crosstalk);
    detector->is_finishing = false;
    detector->last_call_end = detector->open_onset.doubt_until = 0;
    detector->has_noise_floor = had_noise_floor;
    detector->first_frame = next_frame;
    detector->next_column = detector->relearned_until = detector->next_cued_column = 0;
}
