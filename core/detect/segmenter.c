#include "core/detect/segmenter.h"

#include "core/detect/dip.h"
#include "core/detect/whistle.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

/* A silence this long ends a whistle that is not yet announced, so that scattered peaks of noise
 * never add up to a call. */
static const double unconfirmed_gap_ms = 2;
/* A whistle whose ridge has had this SNR for so long is announced up to that long before it could
 * be confirmed, so that a trigger can act sooner. A fainter one would often be retracted. */
static const float loud_snr = 30;
static const double prompt_ms = 2;
/* A call is followed through noise that hides it for this long. */
static const double max_covered_ms = 32;
static const float power_learning = 0.06F;
/* A column is a window edge below this share of the power half a window further in. */
static const float window_edge_share = 0.02F;
/* Over half its length, an echo that is worth trimming falls below this share. */
static const float dying_share = 0.6F;
/* By the next call, the echo of a whistle has fallen below this share of both calls. */
static const float faded_share = 0.04F;

/* A sound that may turn out to be a call. */
struct candidate {
    bool open, ignored;
    bool is_confirmed;     /* It is long and clear enough for a call. */
    uint64_t id;           /* It is 0 until the onset has been announced. */
    struct span span;      /* From the first voiced column to the last. */
    uint64_t heard_until;  /* It lies beyond span.end while an echo or a faint tone lingers. */
    uint64_t direct_until; /* The end of the last column that was more than echo. */
    bool paused;           /* There has been only echo for so long that the call may have ended. */
    size_t n_resumed;      /* The direct columns since the pause began. */
    size_t n_covered;      /* Noise has hidden so many columns since the last direct one. */
    float power;           /* This is a moving mean over the direct columns. */
    float confidence;
    size_t n_loud; /* So many of the latest columns have been far above the noise. */
};

struct segmenter {
    const struct spectrogram *spectrogram;
    struct findings *findings;
    struct whistle *whistle;
    size_t min_columns, max_columns, gap_columns, unconfirmed_gap_columns;
    size_t echo_gap_columns, echo_tail_columns, resume_columns, max_covered_columns, prompt_columns;

    uint64_t next_column;
    uint64_t earliest_onset; /* no candidate may begin before this column */
    struct candidate candidate;
    struct evidence evidence;
};

static bool is_call(const struct segmenter *self, struct span span)
{
    return span_length(span) >= self->min_columns && self->candidate.confidence >= 1;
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
        if (column_peak_power(self->spectrogram, column) <
            window_edge_share * column_peak_power(self->spectrogram, inner))
            count = i + 1;
    }
    return count;
}

static void announce_or_confirm(struct segmenter *self)
{
    struct candidate *candidate = &self->candidate;
    struct span span = candidate->span;
    candidate->is_confirmed = is_call(self, span);
    bool is_prompt = !candidate->id && candidate->n_loud >= self->prompt_columns &&
                     span_length(span) + self->prompt_columns >= self->min_columns;
    if (!candidate->is_confirmed && !is_prompt)
        return;
    span.first += count_window_edge_columns(self, span, 1);
    if (candidate->is_confirmed)
        candidate->span = span;
    if (!candidate->id)
        candidate->id = findings_add_onset(
            self->findings, spectrogram_segment_of(self->spectrogram, span).onset_frame);
}

static void drop_candidate(struct segmenter *self)
{
    if (self->candidate.id)
        findings_add_retract(self->findings, self->candidate.id);
    self->candidate = (struct candidate){0};
}

/* Returns whether the tail fades as an echo does, which the soft end of a whistle does not. */
static bool dies_away(const struct segmenter *self, struct span tail)
{
    if (tail.end < tail.first + self->echo_tail_columns)
        return true;
    /* The second quarter is compared with the last, as the first holds the end of the direct sound.
     */
    size_t quarter = span_length(tail) / 4;
    float earlier = 0;
    float later = 0;
    for (size_t i = 0; i < quarter; i++) {
        earlier += column_peak_power(self->spectrogram, tail.first + quarter + i);
        later += column_peak_power(self->spectrogram, tail.end - 1 - i);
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
    /* A whistle that playback has blanked out had no chance to last. */
    bool is_blanked =
        candidate->id && spectrogram_is_silent(self->spectrogram, self->next_column - 1);
    if (!candidate->is_confirmed && !is_blanked) {
        drop_candidate(self);
        return;
    }
    span->end -= count_window_edge_columns(self, *span, -1);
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
    if (!candidate->is_confirmed && !candidate->ignored)
        return span_length(silence) >= self->unconfirmed_gap_columns;
    if (span_length(silence) < self->gap_columns + candidate->n_covered)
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
    struct span lately = {attack_column - self->gap_columns, attack_column};
    float lowest = INFINITY;
    float highest = 0;
    for (uint64_t column = self->candidate.span.first; column < attack_column; column++) {
        float power = column_peak_power(self->spectrogram, column);
        highest = larger(highest, power);
        lowest = column < lately.first ? lowest : smaller(lowest, power);
    }
    return lowest < faded_share *
                        smaller(highest, column_peak_power(self->spectrogram, attack_column)) &&
           !whistle_is_tone(self->whistle, self->candidate.span, lately);
}

static enum column_kind add(void *user, const float *background, uint64_t column)
{
    struct segmenter *self = user;
    struct candidate *candidate = &self->candidate;
    if (column > self->next_column)
        whistle_pass_quiet(self->whistle, column - self->next_column);
    self->next_column = column + 1;
    struct evidence evidence = self->evidence = whistle_evidence(self->whistle, background, column);
    if (candidate->paused && evidence.attack && was_echo(self, column))
        close_candidate(self, column);
    if (!candidate->open) {
        if (!evidence.direct)
            return evidence.heard ? COLUMN_SOUND : COLUMN_BACKGROUND;
        size_t lead = size_min(whistle_lead_columns(self->whistle), column - self->earliest_onset);
        *candidate = (struct candidate){.open = true, .span = {column - lead, column + 1}};
    }
    if (evidence.heard)
        candidate->heard_until = column + 1;
    if (evidence.direct) {
        candidate->n_covered = 0;
        candidate->power += power_learning * (evidence.power - candidate->power);
    }
    bool is_hidden = evidence.covered_power > candidate->power && candidate->is_confirmed &&
                     !candidate->paused && candidate->n_covered < self->max_covered_columns;
    candidate->n_covered += is_hidden;
    candidate->direct_until += is_hidden;
    if (evidence.voiced)
        candidate->span.end = column + 1;
    candidate->n_loud = evidence.snr >= loud_snr ? candidate->n_loud + 1 : 0;
    candidate->confidence += evidence.confidence;
    follow_echo(self, evidence);

    if (candidate->heard_until - candidate->span.first > self->max_columns)
        return COLUMN_OVERLONG;
    if (has_ended(self))
        close_candidate(self, column + 1);
    else if (!candidate->is_confirmed && !candidate->ignored && !candidate->paused)
        announce_or_confirm(self);
    return candidate->ignored ? COLUMN_IGNORED : COLUMN_SOUND;
}

struct evidence segmenter_evidence(const struct detection_method *method)
{
    return ((const struct segmenter *)method->self)->evidence;
}

static bool is_sounding(const void *user)
{
    const struct segmenter *self = user;
    return self->evidence.voiced && !self->candidate.paused;
}

static struct span open_call(const void *user)
{
    const struct segmenter *self = user;
    const struct candidate *candidate = &self->candidate;
    uint64_t end = candidate->paused ? size_min(candidate->span.end,
                                                candidate->direct_until + self->echo_tail_columns)
                                     : candidate->span.end;
    return candidate->is_confirmed ? (struct span){candidate->span.first, end} : (struct span){0};
}

static uint64_t sound_start(const void *user)
{
    const struct segmenter *self = user;
    return self->candidate.open ? self->candidate.span.first : self->next_column;
}

static void ignore_sound(struct segmenter *self)
{
    drop_candidate(self);
    uint64_t next = self->next_column;
    self->candidate = (struct candidate){.open = true,
                                         .ignored = true,
                                         .span = {next, next},
                                         .heard_until = next,
                                         .direct_until = next};
}

static void restart(void *user, uint64_t column)
{
    struct segmenter *self = user;
    bool was_ignored = self->candidate.ignored;
    drop_candidate(self);
    whistle_reset(self->whistle);
    self->earliest_onset = self->next_column = column;
    if (was_ignored)
        ignore_sound(self);
}

static uint64_t give_up(void *user)
{
    struct segmenter *self = user;
    const struct candidate *candidate = &self->candidate;
    uint64_t dip =
        candidate->is_confirmed ? find_deepest_dip(self->spectrogram, candidate->span) : 0;
    if (!dip || !is_call(self, (struct span){candidate->span.first, dip})) {
        ignore_sound(self);
        return 0;
    }
    close_candidate(self, dip);
    restart(self, dip);
    return dip;
}

static void finish(void *user, uint64_t next_frame)
{
    (void)next_frame;
    struct segmenter *self = user;
    if (self->candidate.open)
        close_candidate(self, self->next_column);
    restart(self, 0);
}

static void destroy(void *user)
{
    whistle_destroy(((struct segmenter *)user)->whistle);
    free(user);
}

struct detection_method segmenter_method(const struct detector_config *config,
                                         const struct spectrogram *spectrogram,
                                         struct findings *findings)
{
    struct segmenter *self = NEW(struct segmenter);
    self->spectrogram = spectrogram;
    self->findings = findings;
    self->whistle = whistle_create(spectrogram, config);
    const struct tuning *tuning = config->tuning;
    self->min_columns = spectrogram_columns_in(spectrogram, config->min_duration_ms);
    self->max_columns = spectrogram_columns_in(spectrogram, config->max_duration_ms);
    self->gap_columns = spectrogram_columns_in(spectrogram, config->gap_ms);
    self->unconfirmed_gap_columns =
        spectrogram_columns_in(spectrogram, fmin(config->gap_ms, unconfirmed_gap_ms));
    self->echo_gap_columns =
        spectrogram_columns_in(spectrogram, config->gap_ms + tuning->echo_gap_extra_ms);
    self->echo_tail_columns = spectrogram_columns_in(spectrogram, tuning->echo_tail_ms);
    self->max_covered_columns = spectrogram_columns_in(spectrogram, max_covered_ms);
    self->prompt_columns = spectrogram_columns_in(spectrogram, prompt_ms);
    self->resume_columns = spectrogram_columns_in(spectrogram, tuning->resume_ms);
    return (struct detection_method){self,      add,     finish,  destroy,    sound_start,
                                     open_call, restart, give_up, is_sounding};
}
