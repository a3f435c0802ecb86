#include "core/listen/neighbours.h"

#include "core/listen/copy_match.h"
#include "core/memory.h"

enum {
    MAX_STRANGERS = 24, /* A sound is compared with so many unproven neighbours, in turn. */
    REACH_COLUMNS = 40, /* A neighbour's sound may lie this far to either side. */
};
static const float proof = 1, most_evidence = 4, least_evidence = -3, miss_evidence = 1;
static const double part_ms = 40;
static const double steady_lag_s = 0.0016;
/* Echo, and the way that the animal faces, make a copy this much louder than usual. */
static const float headroom_db = 6;
static const float adaptation = 0.3F;

void neighbours_update(struct neighbours *self)
{
    for (; self->n_looked_at < rack_size(self->rack); self->n_looked_at++) {
        const struct microphone *other =
            rack_neighbour(self->rack, self->microphone, self->n_looked_at);
        if (!other)
            continue;
        RESERVE(self->items, self->capacity, self->n + 1);
        self->items[self->n++] = (struct neighbour){.coupling.from = other, .ceiling_db = NAN};
    }
}

bool neighbour_is_proven(const struct neighbour *neighbour)
{
    return neighbour->evidence >= proof;
}

static bool has_sound_in(const struct neighbours *self, const struct neighbour *neighbour,
                         struct span span)
{
    const struct peak_log *log = neighbour->coupling.from->log;
    struct log_clock clock = peak_log_clock(log);
    int64_t first = log_column_at(clock, recent_time_s(self->sound, span.first)) - REACH_COLUMNS;
    int64_t end = log_column_at(clock, recent_time_s(self->sound, span.end)) + REACH_COLUMNS;
    struct peak peaks[MAX_PEAKS];
    for (int64_t column = first; column < end; column += 4)
        if (peak_log_read(log, column, peaks) && peaks[0].is_steady)
            return true;
    return false;
}

static void add_evidence(struct neighbour *neighbour, float evidence)
{
    neighbour->evidence =
        (float)clamp(neighbour->evidence + evidence, least_evidence, most_evidence);
}

#include <stdio.h>
#include <stdlib.h>
/* Returns whether the match counts, because the neighbour is now proven. */
static bool note_match(struct neighbours *self, struct neighbour *neighbour, struct coupling found,
                       struct span span)
{
    struct coupling *known = &neighbour->coupling;
    bool is_steady = neighbour->has_matched && fabs(found.lag_s - known->lag_s) <= steady_lag_s;
    if (!neighbour->has_given_evidence) {
        float evidence = copy_evidence(self->sound, &found, span, is_steady);
        if (evidence <= 0 && !is_steady)
            return false;
        /* Evidence for one delay is none for another. */
        if (!is_steady && neighbour_is_proven(neighbour) && evidence < proof)
            return false;
        if (!is_steady)
            neighbour->evidence = smaller(neighbour->evidence, 0);
        add_evidence(neighbour, evidence);
        neighbour->has_given_evidence = true;
    } else if (!is_steady) {
        return false;
    }
    float weight = is_steady ? adaptation : 1;
    known->lag_s += weight * (found.lag_s - known->lag_s);
    known->level_db += weight * (found.level_db - known->level_db);
    known->louder_db += weight * (found.louder_db - known->louder_db);
    neighbour->even_db =
        found.level_db + found.louder_db - rack_margin_db(self->rack, self->microphone, found.from);
    neighbour->has_matched = true;
    if (!neighbour_is_proven(neighbour))
        return false;
    float ceiling_db = larger(found.level_db, known->level_db) + headroom_db;
    neighbour->ceiling_db =
        fmaxf(ceiling_db, smaller(ceiling_db + headroom_db, neighbour->ceiling_db + 3));
    neighbour->weight = larger(neighbour->weight, 1000 + found.louder_db);
    return true;
}

/* In a large room the unproven neighbours take turns, so that the cost of a sound has a limit. */
static bool match_contour(struct neighbours *self, const struct squeak_call *call, struct span span,
                          bool only_strangers)
{
    struct call_points points;
    call_points_choose(&points, self->sound, call, span);
    bool is_copy = false;
    for (size_t step = 0, first = self->next_stranger, n_strangers = 0; step < self->n; step++) {
        size_t index = (first + step) % self->n;
        struct neighbour *neighbour = &self->items[index];
        bool is_proven = neighbour_is_proven(neighbour);
        if ((is_proven ? only_strangers : n_strangers == MAX_STRANGERS) ||
            !has_sound_in(self, neighbour, span))
            continue;
        if (!is_proven && ++n_strangers == MAX_STRANGERS)
            self->next_stranger = index + 1;
        struct coupling found = neighbour->coupling;
        if (copy_match(&points, &found) &&
            found.louder_db >= rack_margin_db(self->rack, self->microphone, found.from) &&
            !copy_arrival(self->sound, &found, span, INFINITY).is_missing)
            is_copy |= note_match(self, neighbour, found, span);
    }
    return is_copy;
}

/* A stranger's copies can join this cage's own calls into one long sound, whose contour as a whole
 * matches nothing. So its parts are tried too. */
static void match_parts(struct neighbours *self, const struct squeak_call *call, struct span span)
{
    size_t n_points = (size_t)(part_ms / call->contour_step_ms) + 1;
    double columns_per_point = call->contour_step_ms / self->sound->spectrogram->hop_ms;
    for (size_t first = 0; 2 * n_points <= call->n_contour && first + n_points <= call->n_contour;
         first += n_points / 2 + 1) {
        struct squeak_call part = {.contour_hz = call->contour_hz + first,
                                   .n_contour = n_points,
                                   .contour_step_ms = call->contour_step_ms};
        struct span part_span = {span.first + (uint64_t)lround((double)first * columns_per_point),
                                 span.first +
                                     (uint64_t)((double)(first + n_points) * columns_per_point)};
        match_contour(self, &part, part_span, true);
    }
}

bool neighbours_find_source(struct neighbours *neighbours, const struct squeak_call *call,
                            struct span span)
{
    return match_contour(neighbours, call, span, false);
}

bool neighbours_examine(struct neighbours *self, const struct squeak_call *call, struct span span)
{
    for (struct neighbour *neighbour = self->items; neighbour < self->items + self->n;
         neighbour++) {
        neighbour->has_given_evidence = false;
        neighbour->ceiling_db = NAN;
        neighbour->weight = 0;
        if (!neighbour->has_matched || !has_sound_in(self, neighbour, span))
            continue;
        struct arrival arrival =
            copy_arrival(self->sound, &neighbour->coupling, span, neighbour->even_db);
        if (arrival.is_missing)
            add_evidence(neighbour, -miss_evidence);
        else if (neighbour_is_proven(neighbour))
            neighbour->ceiling_db = neighbour->coupling.level_db + headroom_db;
        neighbour->weight = (float)arrival.n_heard;
    }
    bool is_copy = match_contour(self, call, span, false);
    if (!is_copy)
        match_parts(self, call, span);
    return is_copy;
}

size_t neighbours_list_leaks(const struct neighbours *self, struct leak leaks[MAX_LEAKS])
{
    size_t n = 0;
    for (const struct neighbour *neighbour = self->items;
         neighbour < self->items + self->n && n < MAX_LEAKS; neighbour++)
        if (!isnan(neighbour->ceiling_db))
            leaks[n++] =
                (struct leak){neighbour->coupling, neighbour->ceiling_db, neighbour->even_db};
    return n;
}

struct neighbour *neighbours_main_source(struct neighbours *self)
{
    struct neighbour *main = NULL;
    for (struct neighbour *neighbour = self->items; neighbour < self->items + self->n; neighbour++)
        if (!isnan(neighbour->ceiling_db) && (!main || neighbour->weight > main->weight))
            main = neighbour;
    return main;
}
