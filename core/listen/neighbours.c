#include "core/listen/neighbours.h"

#include "core/listen/copy_fit.h"
#include "core/listen/copy_match.h"
#include "core/memory.h"

enum {
    MAX_STRANGERS = 24, /* A sound is matched with so many strangers, which take turns. */
    REACH_COLUMNS = 40, /* A neighbour's sound is looked for this far to either side of a sound. */
};
/* A neighbour is proven from the first of these until its evidence falls under the second. At the
 * third it is a stranger again, and starts from there. */
static const float proof = 10, doubt = 4, disproof = -6;
static const float most_evidence = 25;
static const double part_ms = 40;
static const double steady_lag_s = 0.0016;
static const double min_found_share = 0.4; /* With less, a neighbour has not leaked into a sound. */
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

void neighbours_restart(struct neighbours *neighbours)
{
    for (size_t i = 0; i < neighbours->n; i++)
        neighbours->items[i].tested_until = 0;
}

static struct span with_reach(struct span span)
{
    return (struct span){size_less(span.first, REACH_COLUMNS), span.end + REACH_COLUMNS};
}

static bool has_sound_in(const struct neighbours *self, const struct neighbour *neighbour,
                         struct span span)
{
    const struct peak_log *log = neighbour->coupling.from->log;
    struct log_clock clock = peak_log_clock(log);
    int64_t end = log_column_at(clock, recent_time_s(self->sound, span.end));
    struct peak peaks[MAX_PEAKS];
    for (int64_t column = log_column_at(clock, recent_time_s(self->sound, span.first));
         column < end; column += 4)
        if (peak_log_read(log, column, peaks) && peaks[0].is_steady)
            return true;
    return false;
}

static void add_evidence(struct neighbour *neighbour, float evidence)
{
    neighbour->evidence = (float)clamp(neighbour->evidence + evidence, disproof, most_evidence);
    bool is_proven = neighbour->evidence >= (neighbour->standing == PROVEN ? doubt : proof);
    neighbour->standing = is_proven                        ? PROVEN
                          : neighbour->evidence > disproof ? SUSPECTED
                                                           : STRANGER;
}

static bool has_arrived(struct copy_fit fit)
{
    return (double)fit.n_found >= min_found_share * (double)fit.n_expected;
}

void neighbours_examine(struct neighbours *self, struct span span)
{
    self->sound_end = span.end;
    for (struct neighbour *neighbour = self->items; neighbour < self->items + self->n;
         neighbour++) {
        struct coupling *coupling = &neighbour->coupling;
        neighbour->ceiling_db = NAN;
        if (neighbour->standing == STRANGER)
            continue;
        struct copy_fit fit =
            copy_fit(self->sound, coupling, (struct span){neighbour->tested_until, span.end});
        neighbour->tested_until = span.end;
        add_evidence(neighbour, fit.evidence);
        if (fit.evidence > 0)
            coupling->level_db += adaptation * (fit.level_db - coupling->level_db);
        if (neighbour->standing == STRANGER || !has_sound_in(self, neighbour, with_reach(span)))
            continue;
        fit = copy_fit(self->sound, coupling, span);
        neighbour->weight = (float)fit.n_found;
        if (has_arrived(fit))
            neighbour->ceiling_db = larger(coupling->level_db, fit.level_db) + headroom_db;
    }
}

/* A match at a new delay is tested on all the sound that is still kept. It replaces the old delay
 * if it has more evidence, or if the old one has failed on this sound. Returns whether it has. */
static bool adopt_delay(struct neighbours *self, struct neighbour *neighbour, struct coupling found)
{
    float evidence = copy_fit(self->sound, &found, (struct span){0, self->sound_end}).evidence;
    bool has_moved = neighbour->standing == PROVEN && isnan(neighbour->ceiling_db) && evidence > 1;
    if (!has_moved && evidence <= larger(neighbour->evidence, 0))
        return false;
    neighbour->coupling = found;
    neighbour->tested_until = self->sound_end;
    if (!has_moved) {
        neighbour->evidence = smaller(neighbour->evidence, 0);
        neighbour->n_suspicions++;
        add_evidence(neighbour, evidence);
    }
    return true;
}

/* Returns whether the neighbour has these points louder, at its steady delay or a new one. */
static bool match_neighbour(struct neighbours *self, struct neighbour *neighbour,
                            const struct call_points *points, struct span span)
{
    struct coupling *known = &neighbour->coupling;
    struct coupling found = *known;
    float margin_db = rack_margin_db(self->rack, self->microphone, found.from);
    if (!copy_match(points, &found) || found.louder_db < margin_db ||
        !has_arrived(copy_fit(self->sound, &found, with_reach(span))))
        return false;
    if (neighbour->standing != STRANGER && fabs(found.lag_s - known->lag_s) <= steady_lag_s)
        known->lag_s += adaptation * (found.lag_s - known->lag_s);
    else if (!adopt_delay(self, neighbour, found))
        return false;
    neighbour->even_db = found.level_db + found.louder_db - margin_db;
    /* A copy that shows above the mask raises it, by up to another headroom. */
    float ceiling_db = found.level_db + headroom_db;
    neighbour->ceiling_db = (float)clamp(fmax(ceiling_db, neighbour->ceiling_db + headroom_db / 2),
                                         ceiling_db, ceiling_db + headroom_db);
    neighbour->weight = 1e3F + found.louder_db;
    return true;
}

/* In a large room the strangers take turns, so that the cost of a sound has a limit. */
static enum standing match_contour(struct neighbours *self, const struct squeak_call *call,
                                   struct span span, bool only_strangers)
{
    struct call_points points;
    call_points_choose(&points, self->sound, call, span);
    enum standing best = STRANGER;
    for (size_t step = 0, first = self->next_stranger, n_strangers = 0; step < self->n; step++) {
        size_t index = (first + step) % self->n;
        struct neighbour *neighbour = &self->items[index];
        bool is_stranger = neighbour->standing != PROVEN;
        if ((is_stranger ? n_strangers == MAX_STRANGERS : only_strangers) ||
            !has_sound_in(self, neighbour, with_reach(span)))
            continue;
        if (is_stranger && ++n_strangers == MAX_STRANGERS)
            self->next_stranger = index + 1;
        if (match_neighbour(self, neighbour, &points, span) && neighbour->standing > best)
            best = neighbour->standing;
    }
    return best;
}

/* A stranger's copies can join this cage's own calls into one long sound, whose contour as a whole
 * matches nothing. */
static void match_parts(struct neighbours *self, const struct squeak_call *call, struct span span)
{
    size_t n_points = size_max((size_t)(part_ms / call->contour_step_ms) + 1, call->n_contour / 8);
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

enum standing neighbours_match(struct neighbours *neighbours, const struct squeak_call *call,
                               struct span span, bool in_parts)
{
    enum standing standing = match_contour(neighbours, call, span, false);
    if (standing == STRANGER && in_parts)
        match_parts(neighbours, call, span);
    return standing;
}

static bool may_have_leaked(const struct neighbour *neighbour, enum standing standing)
{
    return neighbour->standing >= standing && !isnan(neighbour->ceiling_db);
}

size_t neighbours_list_leaks(const struct neighbours *self, enum standing standing,
                             struct leak leaks[MAX_LEAKS])
{
    size_t n = 0;
    for (const struct neighbour *neighbour = self->items;
         neighbour < self->items + self->n && n < MAX_LEAKS; neighbour++)
        if (may_have_leaked(neighbour, standing))
            leaks[n++] =
                (struct leak){neighbour->coupling, neighbour->ceiling_db, neighbour->even_db};
    return n;
}

size_t neighbours_main_source(const struct neighbours *self, enum standing standing)
{
    size_t source = SIZE_MAX;
    for (size_t i = 0; i < self->n; i++)
        if (may_have_leaked(&self->items[i], standing) &&
            (source == SIZE_MAX || self->items[i].weight > self->items[source].weight))
            source = i;
    return source;
}
