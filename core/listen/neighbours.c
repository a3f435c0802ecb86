#include "core/listen/neighbours.h"

#include "core/listen/copy_fit.h"
#include "core/listen/copy_match.h"
#include "core/memory.h"

enum {
    MAX_UNPROVEN = 24, /* A call is matched with so many unproven neighbours, which take turns. */
    MAX_ABSENT_COLUMNS = 50,
    REACH_COLUMNS = 40, /* A neighbour's sound is looked for this far to either side of a call. */
};
/* A neighbour is proven once its evidence reaches `proof`, and stays so until that falls under
 * `doubt`. At `disproof` it is a stranger again, and a later suspicion starts from there. In
 * simulated racks of alike animals that share no sound, the evidence has reached about half that.
 */
static const float proof = 10, doubt = 0, disproof = -6;
static const float most_evidence = 25;
static const double part_ms = 40;
static const double steady_lag_s = 0.0016;
static const double min_found_share = 0.4; /* With less, a neighbour's sound has not arrived. */
/* A sound that has something else for this long holds a call of the cage's own. */
static const double min_own_ms = 4;
/* A call is a copy only if this share of its contour is matched. */
static const double min_copy_share = 0.8;
static const float adaptation = 0.3F;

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
    for (size_t i = 0; i < neighbours->n; i++)
        neighbours->items[i].tested_until = 0;
}

static void add_evidence(struct neighbour *neighbour, float evidence)
{
    neighbour->evidence = (float)clamp(neighbour->evidence + evidence, disproof, most_evidence);
    bool is_proven = neighbour->evidence >= (neighbour->standing == PROVEN ? doubt : proof);
    neighbour->standing = is_proven                        ? PROVEN
                          : neighbour->evidence > disproof ? SUSPECTED
                                                           : STRANGER;
}

bool neighbour_check_absence(struct neighbour *neighbour)
{
    if (neighbour->standing != PROVEN || neighbour->leak.n_absent_columns < MAX_ABSENT_COLUMNS)
        return false;
    neighbour->standing = SUSPECTED;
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
    add_evidence(neighbour, fit.evidence);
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

/* A match at a new delay is tested on all the sound that is still kept. It replaces the old delay
 * if that gives it more evidence. A proven neighbour stays proven if the new delay fits well and
 * the old one does not, as after its device has been opened again. Returns whether it replaces it.
 */
static bool adopt_delay(struct neighbours *self, struct neighbour *neighbour, struct coupling found,
                        struct span span)
{
    struct span kept = {0, self->call_end};
    float evidence = copy_fit(self->sound, &found, kept).evidence;
    bool has_moved = neighbour->standing == PROVEN && evidence > 1 &&
                     copy_fit(self->sound, &neighbour->leak.coupling, span).evidence < 0;
    bool is_better =
        neighbour->standing == STRANGER ? evidence >= 0 : evidence > larger(neighbour->evidence, 0);
    if (!has_moved && !is_better)
        return false;
    neighbour->leak.coupling = found;
    neighbour->tested_until = size_max(neighbour->tested_until, kept.end);
    if (!has_moved) {
        neighbour->evidence = smaller(neighbour->evidence, 0);
        add_evidence(neighbour, evidence);
    }
    return true;
}

/* Returns the share of the points that the neighbour has louder, at its steady delay or a new one.
 * Writes how much louder. */
static double match_neighbour(struct neighbours *self, struct neighbour *neighbour,
                              const struct call_points *points, struct span span, float *louder_db)
{
    struct leak *leak = &neighbour->leak;
    struct coupling found = leak->coupling;
    float margin_db = rack_margin_db(self->rack, self->microphone, found.from);
    double share = copy_match(points, &found);
    if (share == 0 || found.louder_db < margin_db)
        return 0;
    struct copy_fit fit = copy_fit(self->sound, &found, with_reach(span));
    if ((double)fit.n_found < min_found_share * (double)fit.n_expected)
        return 0;
    if (neighbour->standing != STRANGER &&
        fabs(found.lag_s - leak->coupling.lag_s) <= steady_lag_s) {
        leak->coupling.lag_s += adaptation * (found.lag_s - leak->coupling.lag_s);
        if (neighbour->tested_until < self->call_end)
            test(self, neighbour, self->call_end);
    } else if (!adopt_delay(self, neighbour, found, span)) {
        return 0;
    }
    leak->even_db = found.level_db + found.louder_db - margin_db;
    *louder_db = found.louder_db;
    return share;
}

static bool holds_own_call(const struct neighbours *self, const struct neighbour *neighbour,
                           struct span span)
{
    size_t n_own = copy_fit_count_own_columns(self->sound, &neighbour->leak.coupling, span);
    return (double)n_own * self->sound->spectrogram->hop_ms >= min_own_ms;
}

/* A part of a call is matched only with unproven neighbours, and has no source. */
static struct neighbour *match_contour(struct neighbours *self, const struct squeak_call *call,
                                       struct span span, bool is_part)
{
    struct call_points points;
    call_points_choose(&points, self->sound, call, span);
    struct neighbour *best = NULL;
    float best_db = 0;
    for (size_t step = 0, first = self->next_stranger, n_unproven = 0; step < self->n; step++) {
        size_t index = (first + step) % self->n;
        struct neighbour *neighbour = &self->items[index];
        bool is_proven = neighbour->standing == PROVEN;
        if ((is_proven ? is_part : n_unproven == MAX_UNPROVEN) ||
            !has_sound_in(self, neighbour, with_reach(span)))
            continue;
        if (!is_proven && ++n_unproven == MAX_UNPROVEN)
            self->next_stranger = index + 1;
        float louder_db = 0;
        if (match_neighbour(self, neighbour, &points, span, &louder_db) < min_copy_share ||
            neighbour->standing == STRANGER || is_part || holds_own_call(self, neighbour, span))
            continue;
        bool is_better = !best || neighbour->standing > best->standing ||
                         (neighbour->standing == best->standing && louder_db > best_db);
        if (is_better) {
            best = neighbour;
            best_db = louder_db;
        }
    }
    return best;
}

/* A stranger's copies can join this cage's own calls into one long sound, whose contour as a whole
 * matches nothing. */
static void match_parts(struct neighbours *self, const struct squeak_call *call, struct span span)
{
    size_t n_points = size_max((size_t)(part_ms / call->contour_step_ms) + 1, call->n_contour / 12);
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

struct neighbour *neighbours_find_source(struct neighbours *neighbours,
                                         const struct squeak_call *call, struct span span)
{
    neighbours->call_end = span.end;
    struct neighbour *source = match_contour(neighbours, call, span, false);
    if (!source)
        match_parts(neighbours, call, span);
    return source;
}
