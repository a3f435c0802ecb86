#include "core/listen/copies.h"

#include "core/memory.h"

enum {
    MAX_ROUNDS = 3,   /* A sound is divided again if a copy is found in what was left of it. */
    SAME_COLUMNS = 2, /* Two boundaries that are no further apart count as the same. */
    MAX_SUSPECTED_CALLS = 100, /* A call is taken back only until so many others have followed. */
    AHEAD_COLUMNS = 8,         /* Marking a column reads the neighbour's log this far ahead. */
};
static const double max_wait_s = 0.025;
static const double dead_s = 0.25; /* A neighbour that has been still so long is not waited for. */
/* A call is judged at once if its first column has only this long left in the spectrogram. */
static const double last_chance_ms = 120;

/* A sound that waits to be passed on as overheard. */
struct overheard {
    struct squeak_finding finding;
    size_t source;            /* The index of the neighbour. */
    double onset_s, offset_s; /* These are times at the source. */
    /* If this is not 0, the sound counts as a call until that suspicion of the source is proven,
     * or until the cage has had `last_call` calls. */
    uint64_t suspicion, last_call;
};

struct copies {
    const struct listening_context *context;
    const struct microphone *microphone;
    struct recent_sound sound;
    uint64_t n_published, n_calls;
    struct neighbours neighbours;
    struct leak_mask *mask; /* It is NULL until a neighbour has leaked. */

    struct findings input, own_calls, *findings;
    double waiting_since_s; /* It is NaN unless the oldest call is waiting. */
    struct overheard *overheard;
    size_t n_overheard, capacity;
};

struct copies *copies_create(const struct listening_context *context,
                             const struct microphone *microphone,
                             const struct spectrogram *spectrogram, struct findings *findings)
{
    struct copies *self = NEW(struct copies);
    *self = (struct copies){context,
                            microphone,
                            .sound = {spectrogram, .log = microphone->log},
                            .neighbours = {context->rack, microphone, &self->sound},
                            .findings = findings,
                            .waiting_since_s = NAN};
    copies_end(self, END_RESTART);
    return self;
}

void copies_destroy(struct copies *copies)
{
    if (!copies)
        return;
    for (size_t i = 0; i < copies->n_overheard; i++)
        call_destroy(copies->overheard[i].finding.call);
    free(copies->overheard);
    findings_free(&copies->input);
    findings_free(&copies->own_calls);
    leak_mask_destroy(copies->mask);
    free(copies->neighbours.items);
    free(copies);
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
    const struct spectrogram *spectrogram = sound->spectrogram;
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
    for (uint64_t column = first; column < spectrogram->n_columns; column++)
        peak_log_add(log, spectrogram, noise_floor, column);
    copies->n_published = spectrogram->n_columns;
}

static struct span span_of(const struct copies *self, const struct squeak_finding *finding)
{
    return spectrogram_span_of(self->sound.spectrogram, finding_frames(finding));
}

/* Takes over the call. */
static struct overheard overheard_from(struct copies *self, size_t source, struct squeak_call *call)
{
    const struct neighbour *neighbour = &self->neighbours.items[source];
    const struct coupling *coupling = &neighbour->coupling;
    call->from_cage = coupling->from->cage;
    struct squeak_finding finding = {
        SQUEAK_OVERHEARD, .onset_frame = call->onset_frame, .offset_frame = call->offset_frame,
        .call = call, .from = {coupling->from->channel, .down_db = -coupling->level_db}};
    struct span span = span_of(self, &finding);
    return (struct overheard){finding, source,
                              recent_time_s(&self->sound, span.first) - coupling->lag_s,
                              recent_time_s(&self->sound, span.end) - coupling->lag_s};
}

static void add_overheard(struct copies *self, struct overheard overheard)
{
    RESERVE(self->overheard, self->capacity, self->n_overheard + 1);
    self->overheard[self->n_overheard++] = overheard;
}

static void drop_own_calls(struct copies *self)
{
    for (struct squeak_finding call; findings_take(&self->own_calls, &call);)
        call_destroy(call.call);
}

static struct span mark(struct copies *self, struct span span, enum standing standing)
{
    struct leak leaks[MAX_LEAKS];
    size_t n_leaks = neighbours_list_leaks(&self->neighbours, standing, leaks);
    if (n_leaks && !self->mask)
        self->mask = leak_mask_create(&self->sound, &self->context->config);
    return n_leaks ? leak_mask_mark(self->mask, span, leaks, n_leaks) : (struct span){0};
}

/* Puts in `own_calls` what the mask leaves, and returns the columns that are taken. A call that is
 * left may still be a copy: from a neighbour that it shows for the first time, or louder than
 * copies usually are. The sound is then marked and divided again with that knowledge. */
static struct span divide(struct copies *self, struct span span, struct span taken)
{
    for (int round = 1;; round++) {
        struct findings left = {0};
        leak_mask_find_own_calls(self->mask, &left);
        bool has_copy = false;
        for (struct squeak_finding call; findings_take(&left, &call);) {
            struct span part = span_of(self, &call);
            enum standing standing = neighbours_match(&self->neighbours, call.call, part, false);
            if (standing == PROVEN) {
                taken = span_length(taken) ? span_hull(taken, part) : part;
                has_copy = true;
                call_destroy(call.call);
            } else {
                findings_add(&self->own_calls, call);
            }
        }
        findings_free(&left);
        if (!has_copy || round == MAX_ROUNDS)
            return taken;
        drop_own_calls(self);
        taken = mark(self, span, PROVEN);
    }
}

/* A call that only suspected neighbours explain counts for now. A copy of it is kept, to take it
 * back with if the suspicion is proven. */
static void pass_on_call(struct copies *self, struct squeak_finding finding)
{
    struct span span = span_of(self, &finding);
    struct neighbours *neighbours = &self->neighbours;
    self->n_calls++;
    if (neighbours_match(neighbours, finding.call, span, false) == SUSPECTED) {
        mark(self, span, SUSPECTED);
        struct findings left = {0};
        leak_mask_find_own_calls(self->mask, &left);
        if (!findings_peek(&left)) {
            size_t source = neighbours_main_source(neighbours, SUSPECTED);
            struct overheard suspect = overheard_from(self, source, call_copy(finding.call));
            suspect.suspicion = neighbours->items[source].n_suspicions;
            suspect.last_call = self->n_calls + MAX_SUSPECTED_CALLS;
            add_overheard(self, suspect);
        }
        findings_free(&left);
    }
    findings_add(self->findings, finding);
}

/* Returns the columns that are taken, widened to each end of the sound that no own call reaches. */
static struct span with_lost_ends(struct copies *self, struct span span, struct span taken)
{
    const struct findings *own = &self->own_calls;
    if (span_of(self, &own->items[own->first]).first > span.first + SAME_COLUMNS)
        taken = (struct span){span.first, size_max(taken.end, span.first + SAME_COLUMNS)};
    if (span_of(self, &own->items[own->end - 1]).end + SAME_COLUMNS < span.end)
        taken = (struct span){span_length(taken) ? taken.first : span.end - SAME_COLUMNS, span.end};
    return taken;
}

static void judge(struct copies *self, struct squeak_finding sound)
{
    struct span span = span_of(self, &sound);
    struct neighbours *neighbours = &self->neighbours;
    neighbours_examine(neighbours, span);
    bool is_copy = neighbours_match(neighbours, sound.call, span, true) == PROVEN;
    struct span taken = mark(self, span, PROVEN);
    if (!is_copy && !span_length(taken)) {
        pass_on_call(self, sound);
        return;
    }
    taken = divide(self, span, taken);
    size_t source = neighbours_main_source(neighbours, PROVEN);
    const struct squeak_finding *first = findings_peek(&self->own_calls);
    bool keeps_onset = first && span_of(self, first).first <= span.first + SAME_COLUMNS;
    if (!keeps_onset)
        findings_add_retract(self->findings, sound.id);
    if (first) {
        call_destroy(sound.call);
        taken = with_lost_ends(self, span, taken);
        sound.call = span_length(taken) ? leak_mask_describe_copies(self->mask, taken) : NULL;
    }
    if (sound.call)
        add_overheard(self, overheard_from(self, source, sound.call));
    for (struct squeak_finding call; findings_take(&self->own_calls, &call); keeps_onset = false) {
        call.id = keeps_onset ? sound.id : findings_add_onset(self->findings, call.onset_frame);
        pass_on_call(self, call);
    }
}

static bool must_wait(struct copies *self, struct span span)
{
    const struct spectrogram *spectrogram = self->sound.spectrogram;
    double now_s = self->context->now_s;
    self->waiting_since_s = fmin(self->waiting_since_s, now_s);
    if (now_s - self->waiting_since_s >= max_wait_s ||
        span.first + spectrogram->kept_columns <
            spectrogram->n_columns + spectrogram_columns_in(spectrogram, last_chance_ms))
        return false;
    for (size_t i = 0; i < self->neighbours.n; i++) {
        const struct coupling *coupling = &self->neighbours.items[i].coupling;
        struct log_clock clock = peak_log_clock(coupling->from->log);
        if (now_s - clock.alive_s < dead_s &&
            (!clock.end ||
             coupled_column(&self->sound, coupling, clock, span.end + AHEAD_COLUMNS) >= clock.end))
            return true;
    }
    return false;
}

static void judge_input(struct copies *self, bool may_wait)
{
    for (struct squeak_finding *next, finding; (next = findings_peek(&self->input));) {
        bool is_compared = next->call && self->neighbours.n;
        if (is_compared && may_wait && must_wait(self, span_of(self, next)))
            return;
        findings_take(&self->input, &finding);
        if (is_compared)
            judge(self, finding);
        else
            findings_add(self->findings, finding);
    }
    self->waiting_since_s = NAN;
}

/* Takes back a call once its suspected source is proven. Returns false if that can no longer be. */
static bool follow_suspicion(struct copies *self, struct overheard *sound, bool may_wait)
{
    const struct neighbour *source = &self->neighbours.items[sound->source];
    if (source->n_suspicions != sound->suspicion || self->n_calls > sound->last_call)
        return false;
    if (source->standing != PROVEN)
        return source->standing == SUSPECTED && may_wait;
    findings_add(
        self->findings,
        (struct squeak_finding){SQUEAK_INTERFERENCE, .onset_frame = sound->finding.onset_frame});
    sound->suspicion = 0;
    return true;
}

/* An overheard sound is passed on once its source has logged a call that overlaps it. The source
 * may never do so, as when it has taken the sound for a ping. */
static void pass_on_overheard(struct copies *self, bool may_wait)
{
    const struct spectrogram *spectrogram = self->sound.spectrogram;
    double given_up_s = recent_time_s(&self->sound, spectrogram->n_columns) -
                        (double)spectrogram->kept_columns * spectrogram->hop_ms / 1e3;
    size_t n_left = 0;
    for (size_t i = 0; i < self->n_overheard; i++) {
        struct overheard sound = self->overheard[i];
        if (sound.suspicion && !follow_suspicion(self, &sound, may_wait)) {
            call_destroy(sound.finding.call);
            continue;
        }
        struct neighbour *source = &self->neighbours.items[sound.source];
        if (!sound.finding.from.id)
            sound.finding.from.id =
                peak_log_find_call(source->coupling.from->log, sound.onset_s, sound.offset_s);
        if (sound.suspicion ||
            (!sound.finding.from.id && may_wait && sound.offset_s > given_up_s)) {
            self->overheard[n_left++] = sound;
        } else {
            sound.finding.id = findings_new_id(self->findings);
            findings_add(self->findings, sound.finding);
            source->n_overheard++;
        }
    }
    self->n_overheard = n_left;
}

void copies_settle(struct copies *copies)
{
    judge_input(copies, true);
    pass_on_overheard(copies, true);
}

void copies_end(struct copies *copies, enum ending_step step)
{
    if (step == END_CALLS)
        judge_input(copies, false);
    if (step == END_OVERHEARD)
        pass_on_overheard(copies, false);
    if (step == END_RESTART) {
        copies->n_published = 0;
        neighbours_restart(&copies->neighbours);
        copies->sound.first_logged = peak_log_clock(copies->sound.log).end;
    }
}
