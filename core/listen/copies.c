#include "core/listen/copies.h"

#include "core/listen/overheard.h"
#include "core/memory.h"

enum {
    AHEAD_COLUMNS = 8, /* Cleaning a column reads the neighbour's log this far ahead. */
    SCAN_COLUMNS = 80, /* The sound is scanned for likeness to a neighbour's in pieces this long. */
    SCAN_LAG_COLUMNS = 48, /* A neighbour's clock may be behind by so much. */
    CAUTIOUS_COLUMNS = 60, /* After a leak, the search waits for the mask for this long. */
    CHANGE_COLUMNS =
        12, /* Another neighbour's sound begins once it is the loudest for this long. */
    MIN_TAKEN_COLUMNS = 4, /* Noise alone now and then stands out in fewer. */
};
static const double max_comparing_ms = 300;
static const double max_wait_s = 0.025;
static const double max_backlog_ms = 100; /* So much audio may wait, however fast it has come. */
static const double dead_s = 0.25; /* A neighbour that has been still so long is not waited for. */

/* The columns in which the mask has lately taken sound from one neighbour. */
struct taken_sound {
    size_t source; /* The index of the neighbour. */
    struct span span;
    size_t n_columns; /* In so many of them something was taken. It is 0 once that is reported. */
};

struct copies {
    const struct listening_context *context;
    const struct microphone *microphone;
    struct spectrogram *spectrogram;
    struct recent_sound sound;
    double *arrivals_s; /* When each column that is kept was published. */
    struct neighbours neighbours;
    struct leak_mask *mask;    /* It is NULL until a neighbour is first proven. */
    size_t leaking[MAX_LEAKS]; /* The indices of the proven neighbours, as the mask knows them. */
    size_t n_leaking;
    /* The sound that is being taken, and a second that may turn out to follow it. */
    struct taken_sound taken, next_taken;
    uint64_t n_published, n_scanned, n_cleaned, n_searched, n_tested, cautious_until;
    struct span late; /* The latest columns from which sound was taken after they were searched. */
    size_t gap_columns, max_columns;

    struct findings input, *findings;
    struct overheard overheard;
};

double copies_kept_ms(const struct listening_context *context)
{
    return max_comparing_ms + (context->runs_ahead ? 0 : MAX_PROVING_MS);
}

struct copies *copies_create(const struct listening_context *context,
                             const struct microphone *microphone, struct spectrogram *spectrogram,
                             struct findings *findings)
{
    struct copies *self = NEW(struct copies);
    *self = (struct copies){
        context,
        microphone,
        spectrogram,
        .sound = {spectrogram, spectrogram, .log = microphone->log},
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
    copies->n_searched = copies->n_scanned = 0;
    copies->late = (struct span){0};
    copies->taken = (struct taken_sound){0};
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
    if (!copies->n_published)
        copies->n_scanned = copies->n_cleaned = size_max(first, copies->n_searched);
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

static void report_taken(struct copies *self)
{
    struct taken_sound *taken = &self->taken;
    if (taken->n_columns >= MIN_TAKEN_COLUMNS)
        overheard_add(&self->overheard, taken->source,
                      leak_mask_describe(self->mask, &self->context->config, taken->span),
                      MASKED_SOUND);
    taken->n_columns = self->next_taken.n_columns = 0;
}

static void list_leaking(struct copies *self)
{
    size_t n = 0;
    bool has_changed = false;
    struct logged_leak logged[MAX_LEAKS] = {0};
    for (size_t i = 0; i < self->neighbours.n && n < MAX_LEAKS; i++)
        if (self->neighbours.items[i].standing == PROVEN) {
            const struct coupling *coupling = &self->neighbours.items[i].leak.coupling;
            logged[n] = (struct logged_leak){coupling->from, coupling->lag_s};
            has_changed |= n >= self->n_leaking || self->leaking[n] != i;
            self->leaking[n++] = i;
        }
    has_changed |= n != self->n_leaking;
    self->n_leaking = n;
    peak_log_set_leaks(self->microphone->log, logged, n);
    if (n && !self->mask)
        self->mask = leak_mask_create(self->spectrogram, &self->sound);
    if (has_changed) {
        report_taken(self);
        leak_mask_forget(self->mask);
    }
}

/* The sound is compared a little ahead of the search, so that a neighbour can be proven in time. */
static void scan(struct copies *self, bool may_wait)
{
    uint64_t end = may_wait ? size_less(self->n_published, SCAN_LAG_COLUMNS) : self->n_published;
    while (self->n_scanned + (may_wait ? SCAN_COLUMNS : 1) <= end) {
        struct span span = {self->n_scanned, size_min(self->n_scanned + SCAN_COLUMNS, end)};
        self->n_scanned = span.end;
        /* Evidence is taken from long stretches, since the parts of one call are not independent.
         */
        neighbours_scan(&self->neighbours, span, self->max_columns / 5);
        if (span.end >= self->n_tested + self->max_columns / 2 || span.end == self->n_published)
            neighbours_test(&self->neighbours, self->n_tested = span.end);
        list_leaking(self);
    }
}

/* Where no onset is urgent, a column waits for the scan, and for the outcome of a new suspicion. */
static uint64_t unhurried_end(const struct copies *self)
{
    uint64_t end = size_less(self->n_scanned, SCAN_COLUMNS / 2);
    uint64_t earliest =
        size_less(self->n_published, spectrogram_columns_in(self->spectrogram, MAX_PROVING_MS));
    for (size_t i = 0; i < self->neighbours.n; i++) {
        const struct neighbour *neighbour = &self->neighbours.items[i];
        if (neighbour->standing == SUSPECTED && neighbour->evidence > 0 &&
            neighbour->suspected_from > earliest)
            end = size_min(end, size_less(neighbour->suspected_from, SCAN_COLUMNS / 2));
    }
    return end;
}

static bool is_ready(const struct copies *self, uint64_t column)
{
    if (column + AHEAD_COLUMNS >= self->n_published)
        return false;
    double backlog_ms = (double)(self->n_published - column) * self->spectrogram->hop_ms;
    if (!may_wait_for(self, column) || backlog_ms > max_backlog_ms)
        return true;
    for (size_t i = 0; i < self->n_leaking; i++)
        if (is_behind(self, &self->neighbours.items[self->leaking[i]], column + AHEAD_COLUMNS))
            return false;
    return true;
}

static void extend(struct taken_sound *taken, size_t source, uint64_t column)
{
    if (!taken->n_columns++)
        *taken = (struct taken_sound){source, {column}, 1};
    taken->span.end = column + 1;
}

/* What is taken is reported as one sound, until it pauses for as long as ends a call, or another
 * neighbour has been the loudest for a while. A short beginning goes to that neighbour too. */
static void note_taken(struct copies *self, size_t source, uint64_t column)
{
    struct taken_sound *taken = &self->taken, *next = &self->next_taken;
    if (next->source != source)
        next->n_columns = 0;
    if (taken->n_columns >= MIN_TAKEN_COLUMNS && source != taken->source)
        extend(next, source, column);
    extend(taken, source, column);
    if (next->n_columns >= CHANGE_COLUMNS) {
        struct taken_sound following = *next;
        bool had_own_sound = following.span.first - taken->span.first >= 2 * (size_t)CHANGE_COLUMNS;
        taken->span.end = following.span.first;
        if (had_own_sound)
            report_taken(self);
        else
            following.span.first = taken->span.first;
        *taken = following;
        next->n_columns = 0;
    }
    if (column < self->n_searched)
        self->late =
            (struct span){column < self->cautious_until ? self->late.first : column, column + 1};
    self->cautious_until = column + CAUTIOUS_COLUMNS;
}

static void clean_column(struct copies *self, uint64_t column)
{
    struct leak *leaks[MAX_LEAKS];
    for (size_t i = 0; i < self->n_leaking; i++)
        leaks[i] = &self->neighbours.items[self->leaking[i]].leak;
    int place = leak_mask_clean(self->mask, column, leaks, self->n_leaking);
    if (place >= 0)
        note_taken(self, self->leaking[place], column);
    struct span span = self->taken.span;
    if (column >= span.end + self->gap_columns || span_length(span) >= self->max_columns)
        report_taken(self);
    bool has_lapsed = false;
    for (size_t i = 0; i < self->n_leaking; i++)
        has_lapsed |= leaks[i]->n_absent_columns &&
                      neighbour_check_absence(&self->neighbours.items[self->leaking[i]], column);
    if (has_lapsed)
        list_leaking(self);
}

void copies_clean(struct copies *copies, bool may_wait)
{
    scan(copies, may_wait);
    bool is_urgent = copies->context->runs_ahead;
    uint64_t end = may_wait && !is_urgent ? unhurried_end(copies) : copies->n_published;
    while (copies->n_leaking && copies->n_cleaned < end &&
           (!may_wait || !is_urgent || is_ready(copies, copies->n_cleaned)))
        clean_column(copies, copies->n_cleaned++);
    if (!copies->n_leaking)
        copies->n_cleaned = size_max(copies->n_cleaned, end);
    if (!may_wait)
        report_taken(copies);
}

/* While nothing leaks, a live search runs ahead of the mask, so that an onset waits for nobody. */
uint64_t copies_searchable_end(struct copies *copies)
{
    bool runs_ahead = copies->context->runs_ahead && copies->n_cleaned >= copies->cautious_until;
    uint64_t end = !copies->neighbours.n ? copies->spectrogram->n_columns
                   : runs_ahead          ? copies->n_published
                                         : copies->n_cleaned;
    return copies->n_searched = size_max(copies->n_searched, end);
}

/* A search that has run ahead hears the beginning of a copy. The mask takes that afterwards, and
 * reports it with the rest. */
static bool was_taken_late(const struct copies *self, struct span span)
{
    size_t n_late =
        size_less(size_min(span.end, self->late.end), size_max(span.first, self->late.first));
    return 2 * n_late > span_length(span);
}

static void judge(struct copies *self, struct squeak_finding finding, struct span span)
{
    if (was_taken_late(self, span)) {
        findings_add_retract(self->findings, finding.id);
        call_destroy(finding.call);
        return;
    }
    struct suspects suspects = neighbours_find_suspects(&self->neighbours, finding.call, span);
    size_t source = self->taken.source;
    enum verdict verdict = neighbours_judge(&self->neighbours, &suspects, &source);
    if (verdict == COPY || (self->n_leaking && self->taken.span.end &&
                            leak_mask_explains(self->mask, finding.call, span))) {
        findings_add_retract(self->findings, finding.id);
        overheard_add(&self->overheard, verdict == COPY ? source : self->taken.source, finding.call,
                      REJECTED_CALL);
    } else {
        if (verdict == UNDECIDED)
            overheard_hold(&self->overheard, &suspects, call_copy(finding.call));
        self->overheard.n_calls++;
        findings_add(self->findings, finding);
    }
    list_leaking(self);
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
}

void copies_report(struct copies *copies, bool may_wait)
{
    overheard_settle(&copies->overheard, may_wait);
}
