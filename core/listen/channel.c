#include "core/listen/channel.h"

#include "core/detect/detector.h"
#include "core/listen/follower.h"
#include "core/listen/input_health.h"
#include "core/listen/interference.h"
#include "core/listen/listener.h"
#include "core/listen/playback.h"
#include "core/measure/concurrent.h"
#include "core/memory.h"
#include "core/spectrum/masking.h"
#include "core/spectrum/sensitivity.h"
#include "core/sync/pulses.h"

enum {
    SEARCH_REACH_COLUMNS = 80, /* The search reads this far back from the column that it is at. */
};

struct channel {
    struct listening_context *context;
    bool searches; /* It is false for given segments, which are never turned down. */
    uint64_t next_frame;
    struct spectrogram *spectrogram;
    /* The detector sees the same cells, but in a rack it gets each column only once that is clean.
     */
    struct spectrogram searched;

    struct detector *detector;
    struct findings detected;
    uint64_t searched_until; /* The end of the column that was searched last. */
    struct follower follower;
    struct playback playback;
    struct interference interference;
    struct copies *copies;     /* It is NULL outside a rack. */
    struct findings *measured; /* This is the queue of the copies, or else the channel's output. */
    struct findings *findings;

    struct input_health input_health;
    struct masking masking;
    struct sensitivity_meter sensitivity;
    struct pulse_finder *pulses; /* It is NULL once there has been a call. */
    bool carries_pulses;
    enum health hindrance; /* It says why calls cannot be heard, and is HEALTH_OK if they can. */
    bool is_audible;       /* It has been reported so. */
};

struct channel *channel_create(struct listening_context *context,
                               const struct channel_options *options, struct findings *findings)
{
    const struct detector_config *config = &context->config;
    struct channel *self = NEW(struct channel);
    self->context = context;
    self->searches = !options->segments;
    self->spectrogram = spectrogram_create(config, context->rate_hz,
                                           config->max_duration_ms + config->gap_ms + SPARE_MS +
                                               detector_lag_ms(config) +
                                               (options->microphone ? copies_kept_ms(context) : 0));
    self->spectrogram->original = options->precomputed;
    self->searched = *self->spectrogram;
    self->detected.ids = &context->ids;
    self->detector = detector_create(
        config, &self->searched,
        &(struct detector_options){options->segments, options->n_segments, context->feature_sink},
        &self->detected);
    self->follower = (struct follower){context, &self->searched};
    self->playback = (struct playback){&self->searched};
    self->interference =
        (struct interference){detector_lines(self->detector), self->spectrogram, config->kind};
    if (options->microphone)
        self->copies = copies_create(context, options->microphone, self->spectrogram, findings);
    self->measured = self->copies ? copies_input(self->copies) : findings;
    self->findings = findings;

    input_health_start(&self->input_health, context->rate_hz);
    self->masking = masking_start(self->spectrogram);
    sensitivity_start(&self->sensitivity, self->spectrogram, config);
    /* Samples that are not cut off at full scale leave room for a call above any noise. */
    if (context->has_headroom)
        self->masking.max_noise_db = INFINITY;
    self->pulses = pulse_finder_create(context->rate_hz, NULL, NULL);
    self->hindrance = HEALTH_OK;
    self->is_audible = true;
    return self;
}

void channel_destroy(struct channel *channel)
{
    pulse_finder_destroy(channel->pulses);
    copies_destroy(channel->copies);
    follower_free(&channel->follower);
    detector_destroy(channel->detector);
    findings_free(&channel->detected);
    spectrogram_destroy(channel->spectrogram);
    free(channel);
}

/* Reports any change in whether calls can be heard, and dates it to this frame. */
static void report_audibility(struct channel *self, uint64_t since_frame)
{
    self->hindrance = self->carries_pulses                          ? HEALTH_PULSES
                      : !input_health_can_hear(&self->input_health) ? self->input_health.health
                      : self->masking.is_masked                     ? HEALTH_MASKED
                                                                    : HEALTH_OK;
    const char *reason = self->hindrance != HEALTH_OK ? health_words[self->hindrance].name
                         : self->playback.is_on       ? PLAYBACK_REASON
                                                      : NULL;
    /* A hindrance may be found to have ended before the latest playback did. */
    if (!reason && !self->is_audible)
        since_frame = size_max(since_frame, self->playback.deaf.offset_frame);
    if (self->is_audible != !reason)
        findings_add(self->findings,
                     (struct squeak_finding){reason ? SQUEAK_INAUDIBLE : SQUEAK_AUDIBLE,
                                             .onset_frame = since_frame, .reason = reason});
    self->is_audible = !reason;
}

static void pass_on_call(struct channel *self, uint64_t id, struct squeak_call *call)
{
    struct squeak_segment frames = call_frames(call);
    uint64_t first = spectrogram_span_of(self->spectrogram, frames).first;
    playback_mark_call(&self->playback, call);
    if (self->searches && (call->is_artefact || interference_explains(&self->interference, call,
                                                                      first, self->measured))) {
        call_destroy(call);
        findings_add_retract(self->findings, id);
        return;
    }
    masking_note_call(&self->masking, first, call->measures.values[MEASURE_SNR_DB]);
    pulse_finder_destroy(self->pulses);
    self->pulses = NULL;
    findings_add(self->measured,
                 (struct squeak_finding){SQUEAK_CALL, .id = id, .onset_frame = frames.onset_frame,
                                         .offset_frame = frames.offset_frame, .call = call});
}

static uint64_t announce_late(struct channel *self, const struct squeak_call *call)
{
    struct squeak_finding onset = onset_of_call(findings_new_id(self->findings), call);
    findings_add(self->findings, onset);
    return onset.id;
}

/* Of several calls in one sound, only the first has been announced. */
static void measure(struct channel *self, const struct squeak_finding *sound)
{
    const struct detector_config *config = &self->context->config;
    struct squeak_segment frames = finding_frames(sound);
    if (!self->searches) {
        pass_on_call(self, sound->id, concurrent_describe_given(config, &self->searched, frames));
        return;
    }
    struct calls calls = concurrent_calls(config, &self->searched, frames);
    pass_on_call(self, sound->id,
                 calls.n ? calls.items[0] : call_describe(config, &self->searched, frames));
    for (size_t i = 1; i < calls.n; i++)
        pass_on_call(self, announce_late(self, calls.items[i]), calls.items[i]);
    free((void *)calls.items);
}

/* An onset goes straight out, so that it never waits for a neighbour. */
static void pass_on_detected(struct channel *self)
{
    if (detector_take_new_line(self->detector))
        interference_note_new_line(&self->interference, self->measured);
    for (struct squeak_finding finding; findings_take(&self->detected, &finding);) {
        if (finding.kind == SQUEAK_ONSET)
            follower_take_onset(&self->follower, &finding, size_max(self->searched_until, 1));
        if (finding.kind != SQUEAK_ONSET || playback_hides(&self->playback, finding.onset_frame))
            follower_leave(&self->follower, finding.id);
        if (finding.kind == SQUEAK_CALL)
            measure(self, &finding);
        else
            findings_add(self->findings, finding);
    }
}

static void judge_masking(struct channel *self, struct searched_column searched)
{
    struct masking *masking = &self->masking;
    if (searched.ignored_from != UINT64_MAX)
        masking_note_ignored(masking, searched.ignored_from);
    if (searched.kind != COLUMN_OVERLONG &&
        masking_add(masking, searched.column, searched.kind == COLUMN_IGNORED))
        report_audibility(
            self, spectrogram_segment_of(self->spectrogram, (struct span){masking->since_column})
                      .onset_frame);
    /* A faulty input is no measure of how quiet the room is. */
    if (!input_health_can_hear(&self->input_health))
        masking_forget_quiet(masking);
}

static void report_sensitivity(struct channel *self)
{
    struct span span;
    float faintest_dbfs;
    if (!sensitivity_take(&self->sensitivity, &span, &faintest_dbfs))
        return;
    struct squeak_segment frames = spectrogram_segment_of(self->spectrogram, span);
    findings_add(self->findings,
                 (struct squeak_finding){SQUEAK_SENSITIVITY, .onset_frame = frames.onset_frame,
                                         .offset_frame = frames.offset_frame,
                                         .faintest_dbfs = faintest_dbfs});
}

static void search(struct channel *self, uint64_t end)
{
    pass_on_detected(self);
    for (struct searched_column searched; detector_search(self->detector, end, &searched);) {
        self->searched_until = searched.column + 1;
        pass_on_detected(self);
        if (!self->searches)
            continue;
        if (searched.is_sounding)
            follower_add(&self->follower, searched.column, self->findings);
        judge_masking(self, searched);
        if (sensitivity_add(&self->sensitivity, searched.column, self->hindrance == HEALTH_OK))
            report_sensitivity(self);
    }
}

static void keep_out_playback(struct channel *self, uint64_t column)
{
    bool was_on = self->playback.is_on;
    if (playback_reaches(&self->playback, column))
        detector_blank_column(self->detector, column);
    if (self->playback.is_on != was_on)
        report_audibility(self, self->playback.deaf.onset_frame);
}

static void search_new_columns(struct channel *self)
{
    uint64_t end =
        self->copies ? copies_searchable_end(self->copies) : self->spectrogram->n_columns;
    search(self, end);
    /* The neighbours are compared against the noise floor, so its first columns cannot wait. */
    while (self->searched.n_columns <
           (detector_noise_floor(self->detector) ? end : self->spectrogram->n_columns)) {
        keep_out_playback(self, self->searched.n_columns++);
        detector_note_column(self->detector);
        search(self, end);
    }
}

/* A search that waits for a neighbour's proof may fall so far behind that a column's audio would be
 * gone. Such a column is transformed at the last moment, so that the wait changes no call. */
static void save_pending_column(const struct channel *self)
{
    uint64_t last_chance = size_less(self->spectrogram->n_columns, PENDING_COLUMNS);
    if (last_chance && last_chance + SEARCH_REACH_COLUMNS >= self->searched.n_columns)
        spectrogram_column(self->spectrogram, last_chance);
}

static void detect(struct channel *self, const float *samples, size_t n_frames)
{
    for (size_t done = 0; done < n_frames;) {
        done += spectrogram_feed(self->spectrogram, samples + done, n_frames - done);
        save_pending_column(self);
        search_new_columns(self);
    }
}

/* A channel that has had nothing but sync pulses has heard no animal since frame 0. */
static void screen_for_pulses(struct channel *self, const float *samples, size_t n_frames)
{
    if (self->pulses)
        pulse_finder_screen(self->pulses, samples, n_frames, self->next_frame);
    self->carries_pulses = self->pulses && pulse_finder_verdict(self->pulses) == PULSES_PLAIN;
    report_audibility(self, self->carries_pulses ? 0 : self->next_frame);
}

void channel_push(struct channel *channel, const float *samples, size_t n_frames)
{
    struct input_health *input = &channel->input_health;
    for (size_t done = 0, count; done < n_frames; done += count) {
        count = size_min(n_frames - done, input_health_room(input));
        detect(channel, samples + done, count);
        screen_for_pulses(channel, samples + done, count);
        if (input_health_push(input, samples + done, count,
                              detector_noise_floor(channel->detector)))
            report_audibility(channel, input_health_can_hear(input) ? input->window_frame
                                                                    : input->since_frame);
        channel->next_frame += count;
    }
    if (channel->copies)
        copies_publish(channel->copies, channel_noise_floor(channel));
}

void channel_expect_playback(struct channel *channel, struct squeak_segment frames)
{
    playback_expect(&channel->playback, frames);
}

void channel_settle(struct channel *channel)
{
    if (!channel->copies)
        return;
    copies_clean(channel->copies, true);
    search_new_columns(channel);
    copies_judge(channel->copies, true);
    copies_report(channel->copies, true);
}

void channel_end(struct channel *channel, enum ending_step step, uint64_t next_frame)
{
    struct copies *copies = channel->copies;
    if (step == END_COLUMNS) {
        detector_note_end(channel->detector);
        if (copies)
            copies_publish(copies, channel_noise_floor(channel));
    } else if (step == END_CALLS) {
        if (copies)
            copies_clean(copies, false);
        search_new_columns(channel);
        detector_finish(channel->detector, next_frame);
        pass_on_detected(channel);
        report_sensitivity(channel);
        if (copies)
            copies_judge(copies, false);
    } else if (step != END_RESTART) {
        if (copies)
            copies_report(copies, step == END_SOURCES);
    } else {
        spectrogram_reset(channel->spectrogram, next_frame);
        channel->searched = *channel->spectrogram;
        if (copies)
            copies_restart(copies);
        channel->searched_until = 0;
        detector_restart(channel->detector);
        interference_restart(&channel->interference);
        masking_restart(&channel->masking);
        sensitivity_start(&channel->sensitivity, channel->spectrogram, &channel->context->config);
        input_health_note_overrun(&channel->input_health, next_frame);
        channel->next_frame = next_frame;
    }
}

enum health channel_health(const struct channel *channel)
{
    enum health health = channel->hindrance;
    bool is_clipping = channel->input_health.health == HEALTH_CLIPPING;
    return health == HEALTH_OK || (health == HEALTH_MASKED && is_clipping)
               ? input_health_state(&channel->input_health)
               : health;
}

double channel_level_dbfs(const struct channel *channel)
{
    return channel->input_health.level_dbfs;
}

const struct spectrogram *channel_spectrogram(const struct channel *channel)
{
    return channel->copies ? copies_neighbours(channel->copies)->sound->spectrogram
                           : channel->spectrogram;
}

const float *channel_noise_floor(const struct channel *channel)
{
    const struct noise_floor *noise_floor = detector_noise_floor(channel->detector);
    return noise_floor ? noise_floor_power(noise_floor) : NULL;
}

const struct neighbours *channel_neighbours(const struct channel *channel)
{
    return channel->copies ? copies_neighbours(channel->copies) : NULL;
}
