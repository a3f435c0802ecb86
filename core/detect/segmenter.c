#include "core/detect/segmenter.h"

#include "core/detect/song.h"
#include "core/detect/whistle.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    /* A syllable is judged once in so many columns until it is announced, and again at its end. */
    JUDGING_COLUMNS = 3,
};
/* A silence this long ends a whistle that is not yet announced, so that scattered peaks of noise
 * never add up to a call. */
static const double unconfirmed_gap_ms = 2;
/* A column is a window edge below this share of the power half a window further in. */
static const float window_edge_share = 0.02F;
/* Over half its length, an echo that is worth trimming falls below this share. */
static const float dying_share = 0.6F;
/* By the next call, the echo of a whistle has fallen below this share of both calls. */
static const float faded_share = 0.04F;
/* A dip is below this share of the loudest part on either side of it, for longer than a beat or a
 * chance fade. */
static const double dip_ms = 4;
static const float dip_share = 0.1F;

/* A sound that may turn out to be a call. */
struct candidate {
    bool open, ignored;
    uint64_t id;           /* It is 0 until the onset has been announced. */
    struct span span;      /* From the first voiced column to the last. */
    uint64_t heard_until;  /* It lies beyond span.end while an echo or a faint tone lingers. */
    uint64_t direct_until; /* The end of the last column that was more than echo. */
    bool paused;           /* There has been only echo for so long that the call may have ended. */
    size_t n_resumed;      /* The direct columns since the pause began. */
    float confidence;
};

struct segmenter {
    const struct spectrogram *spectrogram;
    struct findings *findings;
    struct whistle *whistle; /* One of these two is NULL. */
    struct song *song;
    double gap_ms;
    size_t min_columns, max_columns, gap_columns, unconfirmed_gap_columns;
    size_t echo_gap_columns, echo_tail_columns, resume_columns;

    uint64_t next_column;
    uint64_t earliest_onset; /* no candidate may begin before this column */
    struct candidate candidate;
    struct evidence evidence;
};

struct segmenter *segmenter_create(const struct spectrogram *spectrogram,
                                   const struct detector_config *config, struct findings *findings)
{
    struct segmenter *self = NEW(struct segmenter);
    self->spectrogram = spectrogram;
    self->findings = findings;
    if (config->kind == CALL_WHISTLE)
        self->whistle = whistle_create(spectrogram, config);
    else
        self->song = song_create(spectrogram, config);
    const struct segmenting_tuning *tuning =
        self->whistle ? &config->tuning->whistle.segmenting : &config->tuning->song.segmenting;
    self->gap_ms = config->gap_ms;
    self->min_columns = spectrogram_columns_in(spectrogram, config->min_duration_ms);
    self->max_columns = spectrogram_columns_in(spectrogram, config->max_duration_ms);
    self->gap_columns = spectrogram_columns_in(spectrogram, config->gap_ms);
    self->unconfirmed_gap_columns =
        spectrogram_columns_in(spectrogram, fmin(config->gap_ms, unconfirmed_gap_ms));
    self->echo_gap_columns =
        spectrogram_columns_in(spectrogram, config->gap_ms + tuning->echo_gap_extra_ms);
    self->echo_tail_columns = spectrogram_columns_in(spectrogram, tuning->echo_tail_ms);
    self->resume_columns = spectrogram_columns_in(spectrogram, tuning->resume_ms);
    return self;
}

void segmenter_destroy(struct segmenter *segmenter)
{
    whistle_destroy(segmenter->whistle);
    song_destroy(segmenter->song);
    free(segmenter);
}

void segmenter_report_to(struct segmenter *segmenter, struct findings *findings)
{
    segmenter->findings = findings;
}

static float peak_power(const struct segmenter *self, uint64_t column)
{
    const struct spectrogram *spectrogram = self->spectrogram;
    struct column cells = spectrogram_column(spectrogram, column);
    /* The noise is subtracted, because it may hold a loud tone. */
    float peak = 0;
#pragma omp simd reduction(max : peak)
    for (size_t bin = spectrogram->low_bin; bin < spectrogram->high_bin; bin++)
        peak = larger(peak, cells.power[bin] - 2 * cells.noise[bin]);
    return peak;
}

/* Counts the columns at one end of a sound where only the edge of the window overlaps it. They are
 * trimmed, or a call would measure longer the louder it is. */
static size_t count_window_edge_columns(const struct segmenter *self, struct span span,
                                        int direction)
{
    const struct spectrogram *spectrogram = self->spectrogram;
    size_t reach = (spectrogram->window_frames / spectrogram->hop_frames + 1) / 2;
    size_t count = 0;
    for (size_t i = 0; i < 2 * reach && 2 * (i + reach) < span_length(span); i++) {
        uint64_t column = direction > 0 ? span.first + i : span.end - 1 - i;
        uint64_t inner = direction > 0 ? column + reach : column - reach;
        if (peak_power(self, column) < window_edge_share * peak_power(self, inner))
            count = i + 1;
    }
    return count;
}

static bool is_call(const struct segmenter *self, struct span span)
{
    return span_length(span) >= self->min_columns &&
           (self->song ? song_is_syllable(self->song, span) : self->candidate.confidence >= 1);
}

static void announce(struct segmenter *self)
{
    struct candidate *candidate = &self->candidate;
    candidate->span.first += count_window_edge_columns(self, candidate->span, 1);
    candidate->id = findings_add_onset(
        self->findings, spectrogram_segment_of(self->spectrogram, candidate->span).onset_frame);
}

static void drop_candidate(struct segmenter *self)
{
    if (self->candidate.id)
        findings_add_retract(self->findings, self->candidate.id);
    self->candidate = (struct candidate){0};
}

/* Returns whether the tail fades as an echo does, which the soft end of a whistle does not. Song is
 * not tested, since a breath would pass for such a soft end. */
static bool dies_away(const struct segmenter *self, struct span tail)
{
    if (self->song || tail.end < tail.first + self->echo_tail_columns)
        return true;
    /* The second quarter is compared with the last, as the first holds the end of the direct sound.
     */
    size_t quarter = span_length(tail) / 4;
    float earlier = 0;
    float later = 0;
    for (size_t i = 0; i < quarter; i++) {
        earlier += peak_power(self, tail.first + quarter + i);
        later += peak_power(self, tail.end - 1 - i);
    }
    return later < dying_share * earlier;
}

/* The call ends at `limit` at the latest. */
static void close_candidate(struct segmenter *self, uint64_t limit)
{
    struct candidate *candidate = &self->candidate;
    struct span *span = &candidate->span;
    if (candidate->paused && dies_away(self, (struct span){candidate->direct_until, span->end}))
        limit = size_min(limit, candidate->direct_until + self->echo_tail_columns);
    span->end = size_max(span->first + 1, size_min(span->end, limit));
    bool is_whistle = self->whistle && candidate->id;
    bool is_syllable = self->song && !candidate->ignored && is_call(self, *span);
    if (!is_whistle && !is_syllable) {
        drop_candidate(self);
        return;
    }
    if (!candidate->id)
        announce(self);
    size_t n_fading = 0;
    if (self->song) {
        song_learn(self->song, *span);
        n_fading = span->end < limit ? song_fade_columns(self->song, span->end) : 0;
    }
    span->end = size_min(limit, span->end + n_fading - count_window_edge_columns(self, *span, -1));
    findings_add_call(self->findings, candidate->id,
                      spectrogram_segment_of(self->spectrogram, *span));
    self->earliest_onset = span->end;
    *candidate = (struct candidate){0};
}

/* Whether the silence after the candidate is long enough to end it. */
static bool has_ended(struct segmenter *self)
{
    struct candidate *candidate = &self->candidate;
    struct span silence = {candidate->heard_until, self->next_column};
    if (self->song) {
        double gap_ms = self->gap_ms - song_gap_less_ms(self->song, candidate->span);
        return span_length(silence) >= spectrogram_columns_in(self->spectrogram, fmax(gap_ms, 0));
    }
    if (!candidate->id && !candidate->ignored)
        return span_length(silence) >= self->unconfirmed_gap_columns;
    if (span_length(silence) < self->gap_columns)
        return false;
    if (whistle_is_tone(self->whistle, candidate->span, silence)) {
        candidate->heard_until = silence.end;
        return false;
    }
    return true;
}

static void follow_echo(struct segmenter *self, struct evidence evidence)
{
    struct candidate *candidate = &self->candidate;
    if (!evidence.direct) {
        candidate->paused |= self->next_column - candidate->direct_until >= self->echo_gap_columns;
    } else if (!candidate->paused || ++candidate->n_resumed > self->resume_columns) {
        candidate->direct_until = self->next_column;
        candidate->paused = false;
        candidate->n_resumed = 0;
    }
}

/* A whistle that has only sagged, or a tone that has come on, may have been taken for echo. */
static bool was_echo(const struct segmenter *self, uint64_t attack_column)
{
    if (self->song)
        return true;
    struct span lately = {attack_column - self->gap_columns, attack_column};
    float lowest = INFINITY;
    float highest = 0;
    for (uint64_t column = self->candidate.span.first; column < attack_column; column++) {
        float power = peak_power(self, column);
        highest = larger(highest, power);
        lowest = column < lately.first ? lowest : smaller(lowest, power);
    }
    return lowest < faded_share * smaller(highest, peak_power(self, attack_column)) &&
           !whistle_is_tone(self->whistle, self->candidate.span, lately);
}

static struct evidence find_evidence(struct segmenter *self, const float *background,
                                     uint64_t column)
{
    self->next_column = column + 1;
    return self->whistle ? whistle_evidence(self->whistle, background, column)
                         : song_evidence(self->song, background, column);
}

void segmenter_set_noise(struct segmenter *segmenter, const float *background, uint64_t column)
{
    find_evidence(segmenter, background, column);
}

enum column_kind segmenter_add(struct segmenter *segmenter, const float *background,
                               uint64_t column)
{
    struct candidate *candidate = &segmenter->candidate;
    struct evidence evidence = segmenter->evidence = find_evidence(segmenter, background, column);
    if (candidate->paused && evidence.attack && was_echo(segmenter, column))
        close_candidate(segmenter, column);
    if (!candidate->open) {
        if (!evidence.direct)
            return evidence.heard ? COLUMN_SOUND : COLUMN_BACKGROUND;
        size_t lead = segmenter->whistle
                          ? size_min(whistle_lead_columns(segmenter->whistle, column),
                                     column - segmenter->earliest_onset)
                          : 0;
        *candidate = (struct candidate){.open = true, .span = {column - lead, column + 1}};
    }
    if (evidence.heard)
        candidate->heard_until = column + 1;
    if (evidence.voiced)
        candidate->span.end = column + 1;
    candidate->confidence += evidence.confidence;
    follow_echo(segmenter, evidence);

    size_t n_heard = (size_t)(candidate->heard_until - candidate->span.first);
    if (n_heard > segmenter->max_columns)
        return COLUMN_OVERLONG;
    if (has_ended(segmenter))
        close_candidate(segmenter, column + 1);
    else if (!candidate->id && !candidate->ignored && !candidate->paused &&
             (segmenter->whistle || n_heard % JUDGING_COLUMNS == 0) &&
             is_call(segmenter, candidate->span))
        announce(segmenter);
    return candidate->ignored ? COLUMN_IGNORED : COLUMN_SOUND;
}

struct evidence segmenter_evidence(const struct segmenter *segmenter)
{
    return segmenter->evidence;
}

struct span segmenter_open_call(const struct segmenter *segmenter)
{
    const struct candidate *candidate = &segmenter->candidate;
    uint64_t end =
        candidate->paused
            ? size_min(candidate->span.end, candidate->direct_until + segmenter->echo_tail_columns)
            : candidate->span.end;
    return candidate->id ? (struct span){candidate->span.first, end} : (struct span){0};
}

uint64_t segmenter_sound_start(const struct segmenter *segmenter)
{
    return segmenter->candidate.open ? segmenter->candidate.span.first : segmenter->next_column;
}

void segmenter_restart(struct segmenter *segmenter, uint64_t column)
{
    bool was_ignored = segmenter->candidate.ignored;
    drop_candidate(segmenter);
    if (segmenter->whistle)
        whistle_reset(segmenter->whistle);
    else
        song_reset(segmenter->song);
    segmenter->earliest_onset = segmenter->next_column = column;
    if (was_ignored)
        segmenter_ignore(segmenter);
}

/* Returns the middle of the dip that lies furthest below the loudest parts on both sides, or 0. */
static uint64_t find_deepest_dip(const struct segmenter *self, struct span span)
{
    size_t part_columns = spectrogram_columns_in(self->spectrogram, dip_ms);
    size_t n_parts = span_length(span) / part_columns;
    float *powers = NEW_ARRAY(float, 2 * n_parts + 1);
    float *later_peaks = powers + n_parts;
    for (size_t part = n_parts; part--;) {
        for (size_t i = 0; i < part_columns; i++)
            powers[part] += peak_power(self, span.first + part * part_columns + i);
        later_peaks[part] = larger(powers[part], later_peaks[part + 1]);
    }
    uint64_t deepest = 0;
    float lowest_share = dip_share;
    float earlier_peak = 1e-30F;
    for (size_t part = 0; part < n_parts; part++) {
        earlier_peak = larger(earlier_peak, powers[part]);
        float share = (powers[part] + 1e-30F) / smaller(earlier_peak, later_peaks[part] + 1e-30F);
        if (share < lowest_share) {
            lowest_share = share;
            deepest = span.first + part * part_columns + part_columns / 2;
        }
    }
    free(powers);
    return deepest;
}

uint64_t segmenter_divide(struct segmenter *segmenter)
{
    const struct candidate *candidate = &segmenter->candidate;
    uint64_t dip = candidate->id ? find_deepest_dip(segmenter, candidate->span) : 0;
    if (!dip || !is_call(segmenter, (struct span){candidate->span.first, dip}))
        return 0;
    close_candidate(segmenter, dip);
    segmenter_restart(segmenter, dip);
    return dip;
}

void segmenter_ignore(struct segmenter *segmenter)
{
    drop_candidate(segmenter);
    uint64_t next = segmenter->next_column;
    segmenter->candidate = (struct candidate){.open = true,
                                              .ignored = true,
                                              .span = {next, next},
                                              .heard_until = next,
                                              .direct_until = next};
}

void segmenter_finish(struct segmenter *segmenter)
{
    if (segmenter->candidate.open)
        close_candidate(segmenter, segmenter->next_column);
    segmenter_restart(segmenter, 0);
}

static enum column_kind add_as_method(void *segmenter, const float *background, uint64_t column)
{
    return segmenter_add(segmenter, background, column);
}

static void finish_as_method(void *segmenter, uint64_t next_frame)
{
    (void)next_frame;
    segmenter_finish(segmenter);
}

struct detection_method segmenter_method(struct segmenter *segmenter)
{
    return (struct detection_method){add_as_method, finish_as_method, .self = segmenter};
}
