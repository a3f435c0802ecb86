#include "core/listen/copies.h"

#include "core/listen/overheard.h"
#include "core/memory.h"

enum {
    AHEAD_COLUMNS = 8,     /* Cleaning a column reads the neighbour's log this far ahead. */
    CAUTIOUS_COLUMNS = 60, /* After a leak, the search waits for the mask for this long. */
    MIN_TAKEN_COLUMNS = 4, /* Noise alone now and then stands out in fewer. */
};
static const double max_wait_s = 0.025;
static const double max_backlog_ms = 100; /* So much audio may wait, however fast it has come. */
static const double dead_s = 0.25; /* A neighbour that has been still so long is not waited for. */

/* A place in the mask, for one proven neighbour. */
struct leak_place {
    size_t neighbour;  /* Its index, plus 1; or 0 in a free place. */
    struct span taken; /* The columns of the sound that is being taken. */
    size_t n_taken;    /* The number of those in which something was. */
};

struct copies {
    const struct listening_context *context;
    const struct microphone *microphone;
    struct spectrogram *spectrogram;
    struct recent_sound sound;
    double *arrivals_s; /* When each column that is kept was published. */
    struct neighbours neighbours;
    struct leak_mask *mask; /* It is NULL until a neighbour is first proven. */
    struct leak_place places[MAX_LEAKS];
    size_t n_places; /* The number that are in use. */
    uint64_t n_published, n_cleaned, n_tested, cautious_until;
    size_t gap_columns, max_columns;

    struct findings input, *findings;
    struct overheard overheard;
};

struct copies *copies_create(const struct listening_context *context,
                             const struct microphone *microphone, struct spectrogram *spectrogram,
                             struct findings *findings)
{
    struct copies *self = NEW(struct copies);
    *self = (struct copies){
        context,
        microphone,
        spectrogram,
        .sound = {spectrogram, .log = microphone->log},
        .arrivals_s = NEW_ARRAY(double, spectrogram->kept_columns),
        .neighbours = {context->rack, microphone, &self->sound},
        .gap_columns = spectrogram_columns_in(spectrogram, context->config.gap_ms),
        .max_columns = spectrogram_columns_in(spectrogram, context->config.max_duration_ms),
        .findings = findings,
        .overheard = {&self->neighbours, findings}};
    copies_restart(self);
    return self;
}

void copies_destroy(struct copies *copies)
{
    if (!copies)
        return;
    overheard_free(&copies->overheard);
    findings_free(&copies->input);
    leak_mask_destroy(copies->mask);
    free(copies->neighbours.items);
    free(copies->arrivals_s);
    free(copies);
}

void copies_restart(struct copies *copies)
{
    copies->n_published = copies->n_cleaned = copies->n_tested = copies->cautious_until = 0;
    copies->sound.first_logged = peak_log_clock(copies->sound.log).end;
    neighbours_restart(&copies->neighbours);
}

struct findings *copies_input(struct copies *copies)
{
    return &copies->input;
}

const struct neighbours *copies_neighbours(const struct copies *copies)
{
    return &copies->neighbours;
}

void copies_publish(struct copies *copies, const float *noise_floor)
{
    struct recent_sound *sound = &copies->sound;
    const struct spectrogram *spectrogram = copies->spectrogram;
    struct peak_log *log = copies->microphone->log;
    peak_log_note_alive(log, copies->context->now_s);
    neighbours_update(&copies->neighbours);
    if (!noise_floor || !copies->neighbours.n)
        return;
    sound->noise_floor = noise_floor;
    sound->origin_s = copies->context->origin_s +
                      (double)spectrogram_frame_of(spectrogram, 0) / spectrogram->rate_hz;
    uint64_t first = size_max(copies->n_published, spectrogram_oldest_column(spectrogram));
    sound->first_logged -= (int64_t)(first - copies->n_published);
    double hop_s = spectrogram->hop_ms / 1e3;
    peak_log_set_clock(log, sound->origin_s - (double)sound->first_logged * hop_s, hop_s);
    for (uint64_t column = first; column < spectrogram->n_columns; column++) {
        peak_log_add(log, spectrogram, noise_floor, column);
        copies->arrivals_s[column % spectrogram->kept_columns] = copies->context->now_s;
    }
    if (copies->mask)
        leak_mask_keep(copies->mask, first);
    copies->n_published = spectrogram->n_columns;
}

/* Returns whether the neighbour is alive, and has not yet logged what arrives in this column. */
static bool is_behind(const struct copies *self, const struct neighbour *neighbour, uint64_t column)
{
    const struct coupling *coupling = &neighbour->leak.coupling;
    struct log_clock clock = peak_log_clock(coupling->from->log);
    return self->context->now_s - clock.alive_s < dead_s &&
           (!clock.end || coupled_column(&self->sound, coupling, clock, column) >= clock.end);
}

static bool may_wait_for(const struct copies *self, uint64_t column)
{
    const struct spectrogram *spectrogram = self->spectrogram;
    return self->context->now_s - self->arrivals_s[column % spectrogram->kept_columns] < max_wait_s;
}

static struct neighbour *neighbour_in(const struct copies *self, const struct leak_place *place)
{
    return &self->neighbours.items[place->neighbour - 1];
}

static void report_taken(struct copies *self, struct leak_place *place)
{
    if (place->n_taken >= MIN_TAKEN_COLUMNS)
        overheard_add(&self->overheard, place->neighbour - 1,
                      leak_mask_describe(self->mask, &self->context->config, place->taken), false);
    place->n_taken = 0;
}

/* Gives each proven neighbour a place in the mask while there is room, and frees the others'. */
static void assign_places(struct copies *self)
{
    struct leak_place *end = self->places + MAX_LEAKS;
    for (struct leak_place *place = self->places; place < end; place++)
        if (place->neighbour && neighbour_in(self, place)->standing != PROVEN) {
            report_taken(self, place);
            leak_mask_forget(self->mask);
            place->neighbour = 0;
            self->n_places--;
        }
    for (size_t i = 0; i < self->neighbours.n && self->n_places < MAX_LEAKS; i++) {
        struct leak_place *free_place = NULL;
        bool needs_place = self->neighbours.items[i].standing == PROVEN;
        for (struct leak_place *place = self->places; needs_place && place < end; place++) {
            needs_place = place->neighbour != i + 1;
            free_place = free_place || place->neighbour ? free_place : place;
        }
        if (!needs_place || !free_place)
            continue;
        free_place->neighbour = i + 1;
        self->n_places++;
        if (!self->mask)
            self->mask = leak_mask_create(self->spectrogram, &self->sound);
    }
}

static bool is_ready(const struct copies *self, uint64_t column)
{
    if (column + AHEAD_COLUMNS >= self->n_published)
        return false;
    double backlog_ms = (double)(self->n_published - column) * self->spectrogram->hop_ms;
    if (!may_wait_for(self, column) || backlog_ms > max_backlog_ms)
        return true;
    for (const struct leak_place *place = self->places; place < self->places + MAX_LEAKS; place++)
        if (place->neighbour && is_behind(self, neighbour_in(self, place), column + AHEAD_COLUMNS))
            return false;
    return true;
}

/* What one neighbour takes is reported as one sound, until it pauses for as long as ends a call. */
static void clean_column(struct copies *self, uint64_t column, struct leak *const *leaks)
{
    uint32_t taken_by = leak_mask_clean(self->mask, column, leaks);
    if (taken_by)
        self->cautious_until = column + CAUTIOUS_COLUMNS;
    for (size_t i = 0; i < MAX_LEAKS; i++) {
        struct leak_place *place = &self->places[i];
        if (taken_by >> i & 1)
            place->taken =
                (struct span){place->n_taken++ ? place->taken.first : column, column + 1};
        if (place->n_taken && (column >= place->taken.end + self->gap_columns ||
                               span_length(place->taken) >= self->max_columns))
            report_taken(self, place);
    }
}

void copies_clean(struct copies *copies, bool may_wait)
{
    if (!copies->n_places) {
        copies->n_cleaned = copies->n_published;
        return;
    }
    struct leak *leaks[MAX_LEAKS];
    for (size_t i = 0; i < MAX_LEAKS; i++)
        leaks[i] =
            copies->places[i].neighbour ? &neighbour_in(copies, &copies->places[i])->leak : NULL;
    while (copies->n_cleaned < copies->n_published &&
           (!may_wait || is_ready(copies, copies->n_cleaned)))
        clean_column(copies, copies->n_cleaned++, leaks);
    for (size_t i = 0; !may_wait && i < MAX_LEAKS; i++)
        report_taken(copies, &copies->places[i]);
}

/* Live, the search runs ahead of the mask while nothing leaks, so that an onset waits for nobody.
 */
uint64_t copies_searchable_end(const struct copies *copies)
{
    if (!copies->n_places)
        return copies->spectrogram->n_columns;
    bool runs_ahead = copies->context->runs_ahead && copies->n_cleaned >= copies->cautious_until;
    return runs_ahead ? copies->n_published : copies->n_cleaned;
}

/* A search that has run ahead hears the beginning of a copy, which the mask takes afterwards. */
static bool was_masked_late(const struct copies *self, struct span span)
{
    if (!self->n_places || !self->context->runs_ahead ||
        (double)span_length(span) * self->spectrogram->hop_ms > 2e3 * max_wait_s)
        return false;
    size_t n_taken = 0;
    for (uint64_t column = span.first; column < span.end; column++)
        n_taken += leak_mask_took_peak(self->mask, column);
    return 4 * n_taken > 3 * span_length(span);
}

static void judge(struct copies *self, struct squeak_finding finding, struct span span)
{
    if (was_masked_late(self, span)) {
        findings_add_retract(self->findings, finding.id);
        call_destroy(finding.call);
        return;
    }
    const struct neighbour *source = neighbours_find_source(&self->neighbours, finding.call, span);
    size_t index = source ? (size_t)(source - self->neighbours.items) : 0;
    if (source && source->standing == PROVEN) {
        findings_add_retract(self->findings, finding.id);
        overheard_add(&self->overheard, index, finding.call, false);
    } else {
        if (source && !finding.call->measures.overlapped)
            overheard_add(&self->overheard, index, call_copy(finding.call), true);
        self->overheard.n_calls++;
        findings_add(self->findings, finding);
    }
    assign_places(self);
}

static bool must_wait(const struct copies *self, struct span span)
{
    const struct spectrogram *spectrogram = self->spectrogram;
    uint64_t needed = size_min(span.end + AHEAD_COLUMNS, self->n_published - 1);
    /* The call's first columns must still be there when it is judged. */
    if (spectrogram->n_columns + spectrogram_columns_in(spectrogram, max_backlog_ms) >
        span.first + spectrogram->kept_columns)
        return false;
    bool is_missing = false;
    for (size_t i = 0; i < self->neighbours.n && !is_missing; i++)
        is_missing = is_behind(self, &self->neighbours.items[i], needed);
    return span.end > self->n_cleaned || (is_missing && may_wait_for(self, needed));
}

void copies_judge(struct copies *copies, bool may_wait)
{
    for (struct squeak_finding *next, finding; (next = findings_peek(&copies->input));) {
        struct span span = spectrogram_span_of(copies->spectrogram, finding_frames(next));
        bool is_compared = next->call && copies->n_published;
        if (is_compared && may_wait && must_wait(copies, span))
            return;
        findings_take(&copies->input, &finding);
        if (is_compared)
            judge(copies, finding, span);
        else
            findings_add(copies->findings, finding);
    }
    /* Evidence is taken from long stretches, since the parts of one call are not independent. */
    uint64_t settled = size_less(copies->n_cleaned, 2 * copies->gap_columns);
    if (settled >= copies->n_tested + copies->max_columns / 2 || (!may_wait && copies->n_cleaned)) {
        copies->n_tested = may_wait ? settled : copies->n_cleaned;
        neighbours_test(&copies->neighbours, copies->n_tested);
        assign_places(copies);
    }
}

void copies_report(struct copies *copies, bool may_wait)
{
    overheard_settle(&copies->overheard, may_wait);
}
