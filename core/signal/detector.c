#include "core/signal/detector.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/signal/song.h"
#include "core/signal/whistle.h"

#include <assert.h>
#include <stdlib.h>

/* Room for a candidate's lead, and for the rounding of a given segment. */
static const double spare_ms = 50;
/* A silence this long ends a candidate that is not yet announced, so that scattered peaks of noise
 * never add up to a call. */
static const double unconfirmed_gap_ms = 2;
/* A column is a window edge below this share of the power half a window further in. */
static const float window_edge_share = 0.02F;

/* A sound that may turn out to be a call. */
struct candidate {
    bool open;
    bool announced;
    bool overlong;        /* the rest of a sound that was too long for a call */
    struct span span;     /* from its first voiced column to its last */
    uint64_t heard_until; /* later than span.end while an echo or a faint tone lingers */
    float confidence;
};

struct detector {
    struct detector_config config;
    struct detector_listener listener;
    struct spectrogram *spectrogram;
    struct noise_floor *noise_floor;
    struct whistle *whistle; /* NULL when listening for song */
    struct song song;
    size_t min_columns, max_columns, gap_columns, unconfirmed_gap_columns;

    const struct segment *segments; /* those not yet described; NULL when searching */
    size_t n_segments;

    uint64_t first_frame;
    bool has_noise_floor;
    uint64_t next_column;    /* to be processed */
    uint64_t earliest_onset; /* no candidate may begin before this column */
    uint64_t relearned_from; /* the first column of the noise floor's latest relearning */
    struct candidate candidate;
};

struct detector *detector_create(const struct detector_config *config, uint32_t rate_hz,
                                 struct detector_listener listener)
{
    struct detector *self = NEW(struct detector);
    self->config = *config;
    self->listener = listener;
    self->spectrogram =
        spectrogram_create(config, rate_hz, config->max_duration_ms + config->gap_ms + spare_ms);
    self->noise_floor = noise_floor_create(self->spectrogram);
    if (config->kind == CALL_WHISTLE)
        self->whistle = whistle_create(self->spectrogram, config->threshold_db);
    self->song = song_start(self->spectrogram, config->threshold_db);
    self->min_columns = spectrogram_columns_in(self->spectrogram, config->min_duration_ms);
    self->max_columns = spectrogram_columns_in(self->spectrogram, config->max_duration_ms);
    self->gap_columns = spectrogram_columns_in(self->spectrogram, config->gap_ms);
    self->unconfirmed_gap_columns =
        self->whistle ? size_min(self->gap_columns,
                                 spectrogram_columns_in(self->spectrogram, unconfirmed_gap_ms))
                      : self->gap_columns;
    return self;
}

void detector_destroy(struct detector *detector)
{
    if (!detector)
        return;
    whistle_destroy(detector->whistle);
    noise_floor_destroy(detector->noise_floor);
    spectrogram_destroy(detector->spectrogram);
    free(detector);
}

void detector_use_segments(struct detector *detector, const struct segment *segments, size_t count)
{
    assert(detector->spectrogram->n_columns == 0);
    detector->segments = segments;
    detector->n_segments = count;
}

const struct noise_floor *detector_noise_floor(const struct detector *detector)
{
    return detector->has_noise_floor ? detector->noise_floor : NULL;
}

static uint64_t onset_frame(const struct detector *self, uint64_t column)
{
    return self->first_frame + (column ? spectrogram_frame_of(self->spectrogram, column) : 0);
}

static void report_call(struct detector *self, struct span span, struct segment segment)
{
    struct call *call = call_describe(&self->config, self->spectrogram, span, segment.onset_frame,
                                      segment.offset_frame);
    self->listener.call(self->listener.user, call);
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

static float peak_power(const struct detector *self, uint64_t column)
{
    const struct spectrogram *spectrogram = self->spectrogram;
    const float *power = spectrogram_column(spectrogram, column).power + spectrogram->low_bin;
    return power[vector_peak(power, spectrogram->high_bin - spectrogram->low_bin)];
}

/* Counts the columns at one end of a candidate where only the edge of the window overlaps the
 * sound. They are trimmed, or a call would measure longer the louder it is. */
static size_t count_window_edge_columns(const struct detector *self, uint64_t edge, int direction)
{
    const struct spectrogram *spectrogram = self->spectrogram;
    size_t reach = (spectrogram->window_frames / spectrogram->hop_frames + 1) / 2;
    size_t count = 0;
    for (size_t i = 0; i < 2 * reach && 2 * (i + reach) < span_length(self->candidate.span); i++) {
        uint64_t column = direction > 0 ? edge + i : edge - i;
        uint64_t inner = direction > 0 ? column + reach : column - reach;
        if (peak_power(self, column) < window_edge_share * peak_power(self, inner))
            count = i + 1;
    }
    return count;
}

static void close_candidate(struct detector *self)
{
    struct span span = self->candidate.span;
    if (self->candidate.announced) {
        span.end -= count_window_edge_columns(self, span.end - 1, -1);
        uint64_t offset = self->first_frame + spectrogram_frame_of(self->spectrogram, span.end);
        report_call(self, span, (struct segment){onset_frame(self, span.first), offset});
        self->earliest_onset = span.end;
    }
    self->candidate = (struct candidate){0};
}

static void reset_evidence(struct detector *self)
{
    if (self->whistle)
        whistle_reset(self->whistle);
    self->song = song_start(self->spectrogram, self->config.threshold_db);
}

static struct candidate overlong_from(uint64_t column)
{
    return (struct candidate){
        .open = true, .overlong = true, .span = {column, column}, .heard_until = column};
}

/* A sound too long to be a call is new background: a tone, a fan, a step in gain. Calls may have
 * been made over it, so its columns are searched again, against a noise floor that includes it. */
static void retract_into_noise_floor(struct detector *self)
{
    struct span heard = {self->candidate.span.first, self->next_column};
    if (self->candidate.announced)
        self->listener.retract(self->listener.user);

    if (heard.first < self->relearned_from) { /* already relearned: it is long, but not steady */
        self->candidate = overlong_from(heard.end);
        return;
    }
    /* The background may have changed some time after the candidate began. */
    self->relearned_from = heard.first + span_length(heard) / 2;
    noise_floor_learn(self->noise_floor, (struct span){self->relearned_from, heard.end});
    reset_evidence(self);
    self->candidate = self->candidate.overlong ? overlong_from(heard.first) : (struct candidate){0};
    self->earliest_onset = self->next_column = heard.first;
}

/* Whether the silence after the candidate is long enough to end it. */
static bool has_ended(struct detector *self)
{
    struct candidate *candidate = &self->candidate;
    struct span silence = {candidate->heard_until, self->next_column};
    if (!candidate->announced && !candidate->overlong)
        return span_length(silence) >= self->unconfirmed_gap_columns;
    if (span_length(silence) < self->gap_columns)
        return false;
    if (self->whistle && whistle_is_faint_tone(self->whistle, candidate->span, silence)) {
        candidate->heard_until = silence.end;
        return false;
    }
    return true;
}

static void update_candidate(struct detector *self, uint64_t column, struct evidence evidence)
{
    struct candidate *candidate = &self->candidate;
    if (!candidate->open) {
        if (!evidence.heard)
            return;
        uint64_t first = column - size_min(evidence.lead_columns, column - self->earliest_onset);
        *candidate = (struct candidate){.open = true, .span = {first, column + 1}};
    }
    if (evidence.heard)
        candidate->heard_until = column + 1;
    if (evidence.voiced)
        candidate->span.end = column + 1;
    candidate->confidence += evidence.confidence;

    if (candidate->heard_until - candidate->span.first > self->max_columns) {
        retract_into_noise_floor(self);
    } else if (has_ended(self)) {
        close_candidate(self);
    } else if (!candidate->announced && !candidate->overlong && candidate->confidence >= 1 &&
               span_length(candidate->span) >= self->min_columns) {
        candidate->announced = true;
        candidate->span.first += count_window_edge_columns(self, candidate->span.first, 1);
        self->listener.onset(self->listener.user, onset_frame(self, candidate->span.first));
    }
}

static struct span span_of(const struct detector *self, struct segment segment)
{
    uint64_t first = spectrogram_column_at(self->spectrogram, segment.onset_frame);
    uint64_t end = spectrogram_column_at(self->spectrogram, segment.offset_frame);
    return (struct span){first, end > first ? end : first + 1};
}

/* Describes the given segments that have ended, or at the end of the audio all that are left. */
static void describe_segments(struct detector *self, bool all)
{
    for (; self->n_segments; self->segments++, self->n_segments--) {
        struct span span = span_of(self, *self->segments);
        if (span.end > self->next_column) {
            if (!all || !self->next_column)
                return;
            span.end = self->next_column;
            span.first = span.first < span.end ? span.first : span.end - 1;
        }
        self->listener.onset(self->listener.user, self->segments->onset_frame);
        report_call(self, span, *self->segments);
    }
}

static void process_new_columns(struct detector *self)
{
    while (self->next_column < self->spectrogram->n_columns) {
        uint64_t column = self->next_column++;
        const float *noise_floor = noise_floor_power(self->noise_floor);
        struct evidence evidence = self->whistle
                                       ? whistle_evidence(self->whistle, noise_floor, column)
                                       : song_evidence(&self->song, noise_floor, column);
        bool in_call;
        if (self->segments) {
            in_call = self->n_segments && span_of(self, *self->segments).first <= column;
            describe_segments(self, false);
        } else {
            in_call = self->candidate.open || evidence.heard;
            update_candidate(self, column, evidence);
        }
        if (!in_call)
            noise_floor_add(self->noise_floor, spectrogram_column(self->spectrogram, column).power);
    }
}

static void learn_first_noise_floor(struct detector *self)
{
    uint64_t n_columns = self->spectrogram->n_columns;
    noise_floor_learn(self->noise_floor, (struct span){0, n_columns});
    if (self->whistle && n_columns < self->max_columns / 2)
        noise_floor_drop_peaks(self->noise_floor);
    self->has_noise_floor = true;
}

void detector_use_precomputed(struct detector *detector, const struct spectrogram *precomputed)
{
    assert(detector->spectrogram->n_columns == 0);
    assert(!precomputed || (precomputed->n_bins == detector->spectrogram->n_bins &&
                            precomputed->hop_frames == detector->spectrogram->hop_frames));
    detector->spectrogram->precomputed = precomputed;
}

void detector_push(struct detector *detector, const float *samples, size_t n_frames)
{
    while (n_frames) {
        size_t taken = spectrogram_feed(detector->spectrogram, samples, n_frames);
        samples += taken;
        n_frames -= taken;
        if (!detector->has_noise_floor && detector->spectrogram->n_columns > detector->max_columns)
            learn_first_noise_floor(detector);
        if (detector->has_noise_floor)
            process_new_columns(detector);
    }
}

void detector_finish(struct detector *detector, uint64_t next_frame)
{
    bool had_noise_floor = detector->has_noise_floor;
    if (!had_noise_floor)
        learn_first_noise_floor(detector);
    process_new_columns(detector);
    describe_segments(detector, true);
    close_candidate(detector);

    spectrogram_reset(detector->spectrogram);
    reset_evidence(detector);
    detector->has_noise_floor = had_noise_floor;
    detector->first_frame = next_frame;
    detector->next_column = detector->earliest_onset = detector->relearned_from = 0;
}
