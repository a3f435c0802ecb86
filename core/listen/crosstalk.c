#include "core/listen/crosstalk.h"

#include "core/listen/copy_match.h"
#include "core/listen/overheard.h"
#include "core/memory.h"

#include <stdlib.h>

enum {
    EARLY_COLUMNS = 4, /* by which a leak is expected before its time */
    NEAR_COLUMNS = 4,  /* within which the two microphones' levels are compared */
    LEAD_IN_COLUMNS = 40,
    CAUTIOUS_COLUMNS = 60, /* after masked sound, in which the search does not run ahead */
    MAX_STRANGERS = 24,    /* uncoupled neighbours that one call is compared with */
    MAX_TRUST = 8,
};
static const double max_wait_s = 0.025;
static const double part_ms = 40;
static const double dead_s = 0.25; /* a neighbour that is further behind is not waited for */
/* Echo, and the way that the animal faces, make a copy this much louder than usual. */
static const float headroom_db = 6;
static const float ceiling_step_db = 3;
static const float ceiling_decay_db = 0.1F; /* for each call */
static const float adaptation = 0.3F;

/* A neighbour that has been heard here. */
struct leak {
    struct coupling coupling;
    float ceiling_db; /* the most that its sound is taken to have here, less its level there */
    float even_db;    /* the same for a sound that belongs to neither cage more */
    int trust;        /* rises with each copy, and falls with each that is missing */
    int64_t next_logged;
    uint64_t next_call, since_column, n_overheard;
};

struct crosstalk {
    const struct rack *rack;
    const struct microphone *microphone;
    const struct detector_config *config;
    struct hearing hearing;
    size_t min_columns, lead_columns, max_wait_columns;
    double now_s;
    double *arrivals_s; /* of each column that is kept */
    bool has_neighbours;
    uint64_t n_published, n_masked, cautious_until;
    struct leak_mask *mask; /* NULL until the first leak */
    struct leak leaks[MAX_COUPLINGS];
    size_t n_leaks, next_stranger;
};

struct crosstalk *crosstalk_create(const struct rack *rack, const struct microphone *microphone,
                                   const struct spectrogram *spectrogram,
                                   const struct detector_config *config)
{
    struct crosstalk *self = NEW(struct crosstalk);
    self->rack = rack;
    self->microphone = microphone;
    self->config = config;
    self->hearing = (struct hearing){.spectrogram = spectrogram, .log = microphone->log};
    self->min_columns = spectrogram_columns_in(spectrogram, config->min_duration_ms);
    /* A call is reported only after this silence, and so never before its own columns are masked.
     */
    self->lead_columns = size_less(spectrogram_columns_in(spectrogram, config->gap_ms), 2);
    self->max_wait_columns = spectrogram_columns_in(spectrogram, MAX_CROSSTALK_WAIT_MS);
    self->arrivals_s = NEW_ARRAY(double, spectrogram->kept_columns);
    crosstalk_restart(self);
    return self;
}

void crosstalk_destroy(struct crosstalk *crosstalk)
{
    if (!crosstalk)
        return;
    leak_mask_destroy(crosstalk->mask);
    free(crosstalk->arrivals_s);
    free(crosstalk);
}

void crosstalk_restart(struct crosstalk *crosstalk)
{
    crosstalk->n_published = crosstalk->n_masked = crosstalk->cautious_until = 0;
    crosstalk->hearing.first_logged = peak_log_clock(crosstalk->hearing.log).end;
    for (size_t i = 0; i < crosstalk->n_leaks; i++)
        crosstalk->leaks[i].since_column = 0;
}

void crosstalk_set_times(struct crosstalk *crosstalk, double origin_s, double now_s)
{
    struct hearing *hearing = &crosstalk->hearing;
    hearing->origin_s = origin_s;
    crosstalk->now_s = now_s;
    for (size_t i = 0; !crosstalk->has_neighbours && i < rack_size(crosstalk->rack); i++)
        crosstalk->has_neighbours = rack_neighbour(crosstalk->rack, crosstalk->microphone, i);
}

void crosstalk_publish(struct crosstalk *crosstalk, const float *noise_floor)
{
    struct hearing *hearing = &crosstalk->hearing;
    const struct spectrogram *spectrogram = hearing->spectrogram;
    hearing->noise_floor = noise_floor;
    uint64_t first = crosstalk->has_neighbours
                         ? size_max(crosstalk->n_published, spectrogram_oldest_column(spectrogram))
                         : spectrogram->n_columns;
    hearing->first_logged -= (int64_t)(first - crosstalk->n_published);
    double hop_s = spectrogram->hop_ms / 1e3;
    if (first < spectrogram->n_columns)
        peak_log_set_clock(crosstalk->microphone->log,
                           hearing->origin_s - (double)hearing->first_logged * hop_s, hop_s);
    for (uint64_t column = first; column < spectrogram->n_columns; column++) {
        peak_log_add(crosstalk->microphone->log, spectrogram, noise_floor, column);
        crosstalk->arrivals_s[column % spectrogram->kept_columns] = crosstalk->now_s;
        if (crosstalk->mask)
            leak_mask_clear(crosstalk->mask, column);
    }
    crosstalk->n_published = spectrogram->n_columns;
}

static int64_t their_column(const struct crosstalk *self, const struct leak *leak,
                            struct log_clock clock, uint64_t column)
{
    return log_column_at(clock, hearing_time_s(&self->hearing, column) - leak->coupling.lag_s);
}

/* The end of the columns for which every living neighbour has been heard from. */
static uint64_t ready_end(const struct crosstalk *self, const struct log_clock *clocks)
{
    const struct hearing *hearing = &self->hearing;
    int64_t end = (int64_t)self->n_published;
    int64_t dead = hearing_column_at(hearing, hearing_time_s(hearing, self->n_published) - dead_s);
    for (size_t i = 0; i < self->n_leaks; i++) {
        double newest_s = clocks[i].origin_s + (double)clocks[i].end * clocks[i].hop_s;
        int64_t reached = hearing_column_at(hearing, newest_s + self->leaks[i].coupling.lag_s);
        end = reached > dead && reached < end ? reached : end;
    }
    return size_less(end > 0 ? (uint64_t)end : 0, EARLY_COLUMNS + NEAR_COLUMNS);
}

/* A sound is the neighbour's own unless the same sound is too loud here to be its copy. Otherwise
 * its copy of this cage's call would mask the weak parts of that call. */
static void expect_leak(struct crosstalk *self, struct leak *leak, struct log_clock clock,
                        uint64_t column)
{
    const struct hearing *hearing = &self->hearing;
    const struct peak_log *log = leak->coupling.from->log;
    int64_t end = their_column(self, leak, clock, column + EARLY_COLUMNS) + 1;
    int64_t first = end - (int64_t)2 * EARLY_COLUMNS;
    if (leak->next_logged > first && leak->next_logged <= end + 1)
        first = leak->next_logged;
    leak->next_logged = end;
    struct envelope theirs = {0};
    unsigned words = peak_log_raise_envelope(log, first, end - 1, UINT16_MAX, &theirs);
    if (!words)
        return;
    struct envelope theirs_near = {0};
    struct envelope own_near = {0};
    int64_t own = hearing->first_logged + (int64_t)column + EARLY_COLUMNS;
    peak_log_raise_envelope(log, end - 1 - NEAR_COLUMNS, end - 1 + NEAR_COLUMNS, words,
                            &theirs_near);
    peak_log_raise_envelope(hearing->log, own - NEAR_COLUMNS, own + NEAR_COLUMNS, words, &own_near);
    float max_db = smaller(leak->ceiling_db, leak->even_db);
    for (size_t band = WORD_BANDS * (size_t)__builtin_ctz(words); words >> band / WORD_BANDS;
         band++) {
        if (!theirs.levels[band])
            continue;
        float limit_db = (float)theirs.levels[band] / 2 + LOWEST_LEVEL_DB + leak->ceiling_db;
        double low_hz = ENVELOPE_LOW_HZ + ENVELOPE_BAND_HZ * (double)band;
        if ((float)(own_near.levels[band] - theirs_near.levels[band]) / 2 <= max_db)
            leak_mask_expect(self->mask, hearing->noise_floor, low_hz, low_hz + ENVELOPE_BAND_HZ,
                             limit_db);
    }
}

static bool has_waited_enough(const struct crosstalk *self, uint64_t column)
{
    double arrival_s = self->arrivals_s[column % self->hearing.spectrogram->kept_columns];
    return self->now_s - arrival_s >= max_wait_s ||
           self->n_published - column > self->max_wait_columns;
}

uint64_t crosstalk_mask(struct crosstalk *crosstalk, bool is_last)
{
    uint64_t first_sound = UINT64_MAX;
    if (!crosstalk->n_leaks) {
        crosstalk->n_masked = crosstalk->n_published;
        return first_sound;
    }
    struct log_clock clocks[MAX_COUPLINGS];
    for (size_t i = 0; i < crosstalk->n_leaks; i++)
        clocks[i] = peak_log_clock(crosstalk->leaks[i].coupling.from->log);
    uint64_t end = is_last ? crosstalk->n_published : ready_end(crosstalk, clocks);
    for (uint64_t column; (column = crosstalk->n_masked) < crosstalk->n_published &&
                          (column < end || has_waited_enough(crosstalk, column));
         crosstalk->n_masked++) {
        for (size_t i = 0; i < crosstalk->n_leaks; i++)
            expect_leak(crosstalk, &crosstalk->leaks[i], clocks[i], column);
        if (leak_mask_mark(crosstalk->mask, crosstalk->hearing.noise_floor, column)) {
            first_sound = size_min(first_sound, column);
            crosstalk->cautious_until = column + CAUTIOUS_COLUMNS;
        }
    }
    return first_sound;
}

uint64_t crosstalk_searchable_end(const struct crosstalk *crosstalk, bool may_run_ahead)
{
    bool runs_ahead = may_run_ahead && crosstalk->n_masked >= crosstalk->cautious_until;
    return size_min(crosstalk->n_published,
                    crosstalk->n_masked + (runs_ahead ? crosstalk->lead_columns : 0));
}

const float *crosstalk_background(struct crosstalk *crosstalk, const float *background,
                                  uint64_t column)
{
    return crosstalk->mask ? leak_mask_background(crosstalk->mask, background, column) : background;
}

bool crosstalk_has_masked_sound(const struct crosstalk *crosstalk, uint64_t column)
{
    return crosstalk->mask && leak_mask_is_audible(crosstalk->mask, column);
}

static struct leak *find_leak(struct crosstalk *self, const struct microphone *neighbour)
{
    for (size_t i = 0; i < self->n_leaks; i++)
        if (self->leaks[i].coupling.from == neighbour)
            return &self->leaks[i];
    return NULL;
}

/* With no room left, the faintest makes way. */
static struct leak *add_leak(struct crosstalk *self, struct coupling coupling, uint64_t column)
{
    struct leak *leak = &self->leaks[size_min(self->n_leaks, MAX_COUPLINGS - 1)];
    for (size_t i = 0; self->n_leaks == MAX_COUPLINGS && i < self->n_leaks; i++)
        leak =
            self->leaks[i].coupling.louder_db > leak->coupling.louder_db ? &self->leaks[i] : leak;
    self->n_leaks += self->n_leaks < MAX_COUPLINGS;
    *leak = (struct leak){
        .coupling = coupling, .ceiling_db = -INFINITY, .trust = 1, .since_column = column};
    if (!self->mask)
        self->mask = leak_mask_create(self->hearing.spectrogram);
    return leak;
}

static bool has_sound_in(const struct crosstalk *self, const struct microphone *neighbour,
                         struct span span)
{
    struct log_clock clock = peak_log_clock(neighbour->log);
    int64_t end = log_column_at(clock, hearing_time_s(&self->hearing, span.end + LEAD_IN_COLUMNS));
    struct peak peaks[MAX_PEAKS];
    for (int64_t column =
             log_column_at(clock, hearing_time_s(&self->hearing, span.first)) - LEAD_IN_COLUMNS;
         column < end; column += 4)
        if (peak_log_read(neighbour->log, column, peaks) && peaks[0].is_steady)
            return true;
    return false;
}

/* The neighbour that has the call loudest; `from` is NULL if none has it louder than here. In a
 * large room the uncoupled ones take turns, so that a call's cost has a limit. */
static struct coupling find_source(struct crosstalk *self, const struct squeak_call *call,
                                   struct span span, bool wants_stranger)
{
    struct call_points points;
    call_points_choose(&points, &self->hearing, call, span);
    struct coupling best = {.louder_db = -INFINITY};
    size_t n = rack_size(self->rack);
    size_t first = self->next_stranger;
    for (size_t step = 0, n_strangers = 0; step < n; step++) {
        const struct microphone *neighbour =
            rack_neighbour(self->rack, self->microphone, (first + step) % n);
        const struct leak *leak = neighbour ? find_leak(self, neighbour) : NULL;
        if (!neighbour || (leak && wants_stranger) || (!leak && n_strangers == MAX_STRANGERS) ||
            !has_sound_in(self, neighbour, span))
            continue;
        if (!leak && ++n_strangers == MAX_STRANGERS)
            self->next_stranger = neighbour->index + 1;
        struct coupling found;
        if (copy_match(&self->hearing, &points, span, neighbour, leak ? &leak->coupling : NULL,
                       &found) &&
            found.louder_db >= rack_margin_db(self->rack, self->microphone, neighbour) &&
            found.louder_db > best.louder_db)
            best = found;
    }
    return best;
}

/* Copies from a neighbour that is not yet known can join this cage's own calls into one long sound.
 */
static struct coupling find_stranger_in_parts(struct crosstalk *self,
                                              const struct squeak_call *call, struct span span)
{
    size_t n_points = (size_t)(part_ms / call->contour_step_ms) + 1;
    double columns_per_point = call->contour_step_ms / self->hearing.spectrogram->hop_ms;
    struct coupling found = {0};
    for (size_t first = 0;
         !found.from && 2 * n_points <= call->n_contour && first + n_points <= call->n_contour;
         first += n_points / 2 + 1) {
        struct squeak_call part = {.contour_hz = call->contour_hz + first,
                                   .n_contour = n_points,
                                   .contour_step_ms = call->contour_step_ms};
        found = find_source(
            self, &part,
            (struct span){span.first + (uint64_t)lround((double)first * columns_per_point),
                          span.first + (uint64_t)((double)(first + n_points) * columns_per_point)},
            true);
    }
    return found;
}

enum recognition crosstalk_recognise(struct crosstalk *crosstalk, const struct squeak_call *call,
                                     struct span span)
{
    struct coupling found = find_source(crosstalk, call, span, false);
    bool is_whole = found.from;
    if (!is_whole)
        found = find_stranger_in_parts(crosstalk, call, span);
    if (!found.from)
        return NO_COPY;
    struct leak *leak = find_leak(crosstalk, found.from);
    leak = leak ? leak : add_leak(crosstalk, found, span.first);
    leak->coupling.lag_s = found.lag_s;
    leak->ceiling_db =
        larger(found.level_db + headroom_db,
               smaller(leak->ceiling_db + ceiling_step_db, found.level_db + 2 * headroom_db));
    leak->even_db = found.level_db + found.louder_db -
                    rack_margin_db(crosstalk->rack, crosstalk->microphone, found.from);

    const struct spectrogram *spectrogram = crosstalk->hearing.spectrogram;
    uint64_t oldest = spectrogram_oldest_column(spectrogram);
    crosstalk->n_masked =
        size_min(crosstalk->n_masked, size_max(oldest, size_less(span.first, LEAD_IN_COLUMNS)));
    leak_mask_forget_expected(crosstalk->mask);
    return is_whole ? IS_COPY : HOLDS_COPY;
}

static void learn_from_trace(struct leak *leak, const struct trace *trace)
{
    struct coupling *coupling = &leak->coupling;
    leak->trust -= trace->is_missing;
    if (isnan(trace->level_db))
        return;
    leak->trust += leak->trust < MAX_TRUST;
    coupling->lag_s += adaptation * (trace->lag_s - coupling->lag_s);
    coupling->level_db += adaptation * (trace->level_db - coupling->level_db);
    leak->ceiling_db =
        larger(leak->ceiling_db - ceiling_decay_db, coupling->level_db + headroom_db);
}

/* Reads the neighbour's next call, once all its columns here are masked. */
static bool take_call(const struct crosstalk *self, struct leak *leak, bool is_last,
                      struct logged_call *call)
{
    for (uint64_t next = leak->next_call;
         peak_log_read_call(leak->coupling.from->log, &next, call);) {
        int64_t end = hearing_column_at(&self->hearing, call->time_s + leak->coupling.lag_s +
                                                            (double)call->n_points * call->step_s);
        if (end > (int64_t)self->n_masked && !is_last)
            return false;
        leak->next_call = next;
        if (end > (int64_t)leak->since_column && hearing_keeps(&self->hearing, end - 1))
            return true;
    }
    return false;
}

struct squeak_call *crosstalk_next_overheard(struct crosstalk *crosstalk, uint64_t first_frame,
                                             bool is_last, struct overheard *overheard)
{
    for (size_t i = crosstalk->n_leaks; i--;) {
        struct leak *leak = &crosstalk->leaks[i];
        for (struct logged_call theirs;
             leak->trust > 0 && take_call(crosstalk, leak, is_last, &theirs);) {
            struct trace trace = overheard_trace(&crosstalk->hearing, crosstalk->mask,
                                                 &leak->coupling, &theirs, crosstalk->min_columns);
            learn_from_trace(leak, &trace);
            struct squeak_call *call =
                span_length(trace.span) ? overheard_describe(&crosstalk->hearing, crosstalk->config,
                                                             &trace, first_frame)
                                        : NULL;
            contour_free(&trace.contour);
            if (!call)
                continue;
            leak->n_overheard++;
            *overheard = (struct overheard){
                leak->coupling.from, theirs.id,
                -(isnan(trace.level_db) ? leak->coupling.level_db : trace.level_db)};
            return call;
        }
        if (leak->trust <= 0)
            *leak = crosstalk->leaks[--crosstalk->n_leaks];
    }
    return NULL;
}

size_t crosstalk_neighbours(const struct crosstalk *crosstalk, struct heard_neighbour *neighbours)
{
    for (size_t i = 0; i < crosstalk->n_leaks; i++) {
        const struct leak *leak = &crosstalk->leaks[i];
        neighbours[i] = (struct heard_neighbour){leak->coupling.from, -leak->coupling.level_db,
                                                 leak->n_overheard};
    }
    return crosstalk->n_leaks;
}
