#include "core/listen/neighbours.h"

#include "core/listen/copy_fit.h"
#include "core/listen/copy_match.h"
#include "core/memory.h"

#include <assert.h>

enum {
    MAX_UNPROVEN = 24, /* A sound is matched with so many unproven neighbours, which take turns. */
    MAX_ABSENT_COLUMNS = 50, /* A proof is withdrawn once the sound has been absent this long. */
    MIN_SCANNED_POINTS = 6,
    NEAR_ECHO_COLUMNS = 4, /* The ridge of a copy trails that of its source by up to so much. */
    REACH_COLUMNS = 40, /* A neighbour's sound is looked for this far to either side of a sound. */
};
/* A neighbour is proven once its evidence reaches `proof`, and stays so until that falls under
 * `doubt`. At `disproof` it is a stranger again, and a later suspicion starts from there. */
static const float proof = 8, doubt = 0, disproof = -6;
static const float further_proof = 2, most_evidence = 25;
/* The proof is higher by this much for each dB by which a difference in loudness falls short. */
static const float usual_louder_db = 16, proof_per_db = 0.6F;
static const double steady_lag_s = 0.0016; /* Two delays this close are the same. */
/* A short or flat call, or one that is mostly echo, tells its own delay only this closely. */
static const double max_lag_error_s = 0.01;
static const float steady_level_db = 5;
static const float max_rise_db =
    12; /* No copy is this much louder than a neighbour's usual ones. */
static const double min_present_share = 0.4; /* With less, a neighbour's sound is not here. */
/* A sound that has something else for this long holds a call of the cage's own. */
static const double min_own_ms = 4;
/* A call is a copy only if this share of its contour is explained. */
static const double min_copy_share = 0.8;
static const float adaptation = 0.3F; /* The weight of the latest sound in the lag and level. */

void neighbours_update(struct neighbours *self)
{
    for (; self->n_looked_at < rack_size(self->rack); self->n_looked_at++) {
        const struct microphone *other =
            rack_neighbour(self->rack, self->microphone, self->n_looked_at);
        if (!other)
            continue;
        RESERVE(self->items, self->capacity, self->n + 1);
        self->items[self->n++] = (struct neighbour){.leak.coupling.from = other};
    }
}

void neighbours_restart(struct neighbours *neighbours)
{
    for (struct neighbour *item = neighbours->items; item < neighbours->items + neighbours->n;
         item++)
        item->tested_until = item->suspected_from = item->lapsed_at = 0;
}

static bool is_heard_by(const struct neighbours *self, const struct neighbour *neighbour)
{
    struct logged_leak leaks[MAX_LEAKS];
    for (size_t i = peak_log_leaks(neighbour->leak.coupling.from->log, leaks); i--;)
        if (leaks[i].from == self->microphone)
            return true;
    return false;
}

/* A chance likeness is between two cages' own calls, and so shows little difference in loudness.
 * Less proof is needed where a leak is likely: if this microphone is known to hear another cage, or
 * if the neighbour is known to hear this one, since sound takes a path in both directions. */
static float proof_for(const struct neighbours *self, const struct neighbour *neighbour)
{
    bool is_likely = is_heard_by(self, neighbour);
    for (size_t i = 0; i < self->n; i++)
        is_likely |= self->items[i].standing == PROVEN;
    float shortfall_db = positive_part(usual_louder_db - neighbour->leak.coupling.louder_db);
    float first = proof + proof_per_db * shortfall_db;
    return is_likely && !neighbour->lapsed_at
               ? smaller(first, further_proof + 2 * proof_per_db * shortfall_db)
               : first;
}

static void add_evidence(const struct neighbours *self, struct neighbour *neighbour, float evidence)
{
    neighbour->evidence = (float)clamp(neighbour->evidence + evidence, disproof, most_evidence);
    bool is_proven =
        neighbour->evidence >= (neighbour->standing == PROVEN ? doubt : proof_for(self, neighbour));
    neighbour->standing = is_proven                        ? PROVEN
                          : neighbour->evidence > disproof ? SUSPECTED
                                                           : STRANGER;
}

bool neighbour_check_absence(struct neighbour *neighbour, uint64_t column)
{
    if (neighbour->standing != PROVEN || neighbour->leak.n_absent_columns < MAX_ABSENT_COLUMNS)
        return false;
    neighbour->standing = SUSPECTED;
    neighbour->lapsed_at = size_less(column, MAX_ABSENT_COLUMNS);
    neighbour->evidence = smaller(neighbour->evidence, proof - 1);
    neighbour->leak.n_absent_columns = 0;
    return true;
}

static void test(const struct neighbours *self, struct neighbour *neighbour, uint64_t end)
{
    struct leak *leak = &neighbour->leak;
    struct copy_fit fit =
        copy_fit(self->sound, &leak->coupling, (struct span){neighbour->tested_until, end});
    neighbour->tested_until = size_max(neighbour->tested_until, end);
    add_evidence(self, neighbour, fit.evidence);
    if (fit.evidence > 0)
        leak->coupling.level_db += adaptation * (fit.level_db - leak->coupling.level_db);
}

void neighbours_test(struct neighbours *neighbours, uint64_t end)
{
    for (size_t i = 0; i < neighbours->n; i++)
        if (neighbours->items[i].standing != STRANGER)
            test(neighbours, &neighbours->items[i], end);
}

static struct span with_reach(struct span span)
{
    return (struct span){size_less(span.first, REACH_COLUMNS), span.end + REACH_COLUMNS};
}

static bool has_sound_in(const struct neighbours *self, const struct neighbour *neighbour,
                         struct span span)
{
    const struct peak_log *log = neighbour->leak.coupling.from->log;
    struct log_clock clock = peak_log_clock(log);
    int64_t end = log_column_at(clock, recent_time_s(self->sound, span.end));
    struct peak peaks[MAX_PEAKS];
    for (int64_t column = log_column_at(clock, recent_time_s(self->sound, span.first));
         column < end; column += 4)
        if (peak_log_read(log, column, peaks) && peaks[0].is_steady)
            return true;
    return false;
}

/* Finds up to `max` neighbours that have much of the contour louder. In a large room the unproven
 * ones take turns, so that the cost has a limit. */
static struct suspects find_loudest(struct neighbours *self, const struct call_points *points,
                                    struct span span, size_t max)
{
    struct suspects best = {points->n};
    for (size_t step = 0, first = self->next_unproven, n_unproven = 0; step < self->n; step++) {
        size_t index = (first + step) % self->n;
        struct neighbour *neighbour = &self->items[index];
        bool is_proven = neighbour->standing == PROVEN;
        if ((!is_proven && n_unproven == MAX_UNPROVEN) ||
            !has_sound_in(self, neighbour, with_reach(span)))
            continue;
        if (!is_proven && ++n_unproven == MAX_UNPROVEN)
            self->next_unproven = index + 1;
        struct coupling found = neighbour->leak.coupling;
        if (!copy_match(points, &found) ||
            (best.n == max && found.louder_db <= best.items[max - 1].coupling.louder_db) ||
            found.louder_db < rack_margin_db(self->rack, self->microphone, found.from))
            continue;
        /* On one clock, a sound that is here both first and at a higher level is no copy. */
        if (rack_is_one_source(self->rack) && found.lag_s < 0 && found.level_db > 0)
            continue;
        struct copy_fit fit = copy_fit(self->sound, &found, with_reach(span));
        if ((double)fit.n_present < min_present_share * (double)fit.n_expected)
            continue;
        best.n = size_min(best.n + 1, max);
        size_t place = best.n - 1;
        for (; place && best.items[place - 1].coupling.louder_db < found.louder_db; place--)
            best.items[place] = best.items[place - 1];
        best.items[place] = (struct suspect){index, found};
    }
    return best;
}

/* A match at a new delay is tested on all the sound that is still kept, and is adopted if that
 * gives it more evidence than the old one. A proven neighbour stays proven if only its delay has
 * moved, as after its device has been opened again. Returns whether the match is adopted. */
static bool adopt_delay(struct neighbours *self, struct suspect match, struct span span)
{
    struct neighbour *neighbour = &self->items[match.index];
    float evidence =
        copy_fit(self->sound, &match.coupling, (struct span){neighbour->lapsed_at, span.end})
            .evidence;
    bool has_moved =
        neighbour->standing == PROVEN && evidence > 1 &&
        fabsf(match.coupling.level_db - neighbour->leak.coupling.level_db) < steady_level_db &&
        copy_fit(self->sound, &neighbour->leak.coupling, span).evidence < 0;
    bool is_better =
        neighbour->standing == STRANGER ? evidence >= 0 : evidence > larger(neighbour->evidence, 0);
    if (!has_moved && !is_better)
        return false;
    neighbour->leak.coupling = match.coupling;
    neighbour->tested_until = size_max(neighbour->tested_until, span.end);
    if (!has_moved) {
        neighbour->suspected_from = span.first;
        neighbour->evidence = smaller(neighbour->evidence, 0);
        add_evidence(self, neighbour, evidence);
    }
    return true;
}

/* Returns whether the match is at the neighbour's steady delay, or at one that replaces it. */
static bool follow_delay(struct neighbours *self, struct suspect match, struct span span)
{
    struct neighbour *neighbour = &self->items[match.index];
    struct leak *leak = &neighbour->leak;
    /* Gains and noise can make the neighbour's copy of this cage's call seem the louder of the two.
     */
    if (neighbour->evidence > 0 && match.coupling.level_db > leak->coupling.level_db + max_rise_db)
        return false;
    double shift_s = match.coupling.lag_s - leak->coupling.lag_s;
    if (neighbour->standing != STRANGER && fabs(shift_s) <= steady_lag_s)
        leak->coupling.lag_s += adaptation * shift_s;
    else if (!adopt_delay(self, match, span))
        return false;
    leak->even_db = match.coupling.level_db + match.coupling.louder_db -
                    rack_margin_db(self->rack, self->microphone, match.coupling.from);
    return true;
}

static bool is_known_leak(const struct neighbours *self, uint64_t column, struct peak peak)
{
    for (const struct neighbour *other = self->items; other < self->items + self->n; other++)
        if (other->standing == PROVEN && copy_fit_explains_peak(self->sound, &other->leak.coupling,
                                                                column, peak, NEAR_ECHO_COLUMNS))
            return true;
    return false;
}

void neighbours_scan(struct neighbours *neighbours, struct span span, size_t test_columns)
{
    const struct recent_sound *sound = neighbours->sound;
    size_t stride = span_length(span) / MAX_CALL_POINTS + 1;
    struct call_points points;
    points.n = 0;
    points.point_ms = (double)stride * sound->spectrogram->hop_ms;
    for (uint64_t column = span.first; column < span.end; column += stride) {
        struct peak peaks[MAX_PEAKS];
        if (peak_log_read(sound->log, sound->first_logged + (int64_t)column, peaks) &&
            peaks[0].is_steady && !is_known_leak(neighbours, column, peaks[0]))
            call_points_add_peak(&points, sound, column, peaks[0]);
    }
    if (points.n < MIN_SCANNED_POINTS)
        return;
    /* Several neighbours may hear one sound, and only the loudest can be its source. */
    struct suspects found = find_loudest(neighbours, &points, span, 1);
    struct neighbour *source = &neighbours->items[found.items[0].index];
    if (found.n && follow_delay(neighbours, found.items[0], span) &&
        span.end >= source->tested_until + test_columns)
        test(neighbours, source, span.end);
}

static uint32_t explained_points(const struct recent_sound *sound, const struct coupling *coupling,
                                 const struct call_points *points)
{
    static_assert(MAX_CALL_POINTS <= 32, "each point has a bit");
    uint32_t explained = 0;
    for (size_t i = 0; i < points->n; i++) {
        struct peak peak = {points->items[i].hz, points->items[i].level_db};
        if (copy_fit_explains_peak(sound, coupling, points->items[i].column, peak, ECHO_COLUMNS))
            explained |= 1U << i;
    }
    return explained;
}

/* Echo and other copies can leave a contour that matches no neighbour's. The mask takes such sound
 * once its source is proven, so each that is only suspected is tried at its usual coupling too. */
static void add_unmasked_leaks(const struct neighbours *self, const struct call_points *points,
                               struct span span, struct suspects *suspects)
{
    for (size_t i = 0; i < self->n && suspects->n < MAX_SUSPECTS; i++) {
        const struct neighbour *neighbour = &self->items[i];
        if (neighbour->standing != SUSPECTED || !has_sound_in(self, neighbour, with_reach(span)))
            continue;
        uint32_t explained = explained_points(self->sound, &neighbour->leak.coupling, points);
        if (explained)
            suspects->items[suspects->n++] =
                (struct suspect){i, neighbour->leak.coupling, explained};
    }
}

struct suspects neighbours_find_suspects(struct neighbours *neighbours,
                                         const struct squeak_call *call, struct span span)
{
    const struct recent_sound *sound = neighbours->sound;
    struct call_points points;
    call_points_choose(&points, sound, call, span);
    struct suspects suspects = find_loudest(neighbours, &points, span, MAX_SUSPECTS);
    if (suspects.n)
        follow_delay(neighbours, suspects.items[0], span);
    for (struct suspect *item = suspects.items; item < suspects.items + suspects.n; item++)
        item->points = explained_points(sound, &item->coupling, &points);
    add_unmasked_leaks(neighbours, &points, span, &suspects);
    if (!suspects.n)
        return suspects;
    struct coupling couplings[MAX_SUSPECTS];
    for (size_t i = 0; i < suspects.n; i++)
        couplings[i] = suspects.items[i].coupling;
    size_t n_own = copy_fit_count_own_columns(sound, couplings, suspects.n, span);
    suspects.n = (double)n_own * sound->spectrogram->hop_ms < min_own_ms ? suspects.n : 0;
    return suspects;
}

/* A neighbour that has only a copy itself tells nothing by the level of that. */
static bool arrives_as_usual(const struct neighbour *neighbour, const struct coupling *coupling,
                             bool is_second_hand)
{
    const struct coupling *usual = &neighbour->leak.coupling;
    return fabs(coupling->lag_s - usual->lag_s) <= max_lag_error_s &&
           (is_second_hand || coupling->level_db <= usual->level_db + max_rise_db);
}

enum verdict neighbours_judge(const struct neighbours *neighbours, const struct suspects *suspects,
                              size_t *source)
{
    uint32_t proven_points = 0, possible_points = 0;
    for (const struct suspect *suspect = suspects->items; suspect < suspects->items + suspects->n;
         suspect++) {
        const struct neighbour *neighbour = &neighbours->items[suspect->index];
        bool is_proven = neighbour->standing == PROVEN;
        bool is_second_hand = !(suspect->points & ~possible_points);
        if (is_proven && !arrives_as_usual(neighbour, &suspect->coupling, is_second_hand))
            continue;
        *source = is_proven && !proven_points ? suspect->index : *source;
        possible_points |= suspect->points;
        proven_points |= is_proven ? suspect->points : 0;
    }
    double needed = fmax(1, min_copy_share * (double)suspects->n_points);
    return __builtin_popcount(proven_points) >= needed     ? COPY
           : __builtin_popcount(possible_points) >= needed ? UNDECIDED
                                                           : OWN_CALL;
}
