#include "core/listen/copies.h"

#include "core/memory.h"

enum {
    MAX_ROUNDS = 3,    /* A sound is divided again if a copy is found in what was left of it. */
    AHEAD_COLUMNS = 8, /* Marking a column reads the neighbour's log this far ahead. */
};
static const double max_wait_s = 0.025;
static const double dead_s = 0.25; /* A neighbour that has been still so long is not waited for. */
/* A call is judged at once if its first column has only this long left in the spectrogram. */
static const double last_chance_ms = 120;

/* An overheard sound, which waits until its source has finished the call that it came from. */
struct unsourced {
    struct squeak_finding finding;
    const struct microphone *from;
    double onset_s, offset_s; /* These are times at the source. */
};

struct copies {
    const struct listening_context *context;
    const struct microphone *microphone;
    struct recent_sound sound;
    uint64_t n_published;
    struct neighbours neighbours;
    struct leak_mask *mask; /* It is NULL until a neighbour has leaked. */

    struct findings input, own_calls, *findings;
    double waiting_since_s; /* It is NaN unless the oldest call is waiting. */
    struct unsourced *unsourced;
    size_t n_unsourced, capacity;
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
    for (size_t i = 0; i < copies->n_unsourced; i++)
        call_destroy(copies->unsourced[i].finding.call);
    free(copies->unsourced);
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
static void add_overheard(struct copies *self, struct squeak_call *call, struct neighbour *source)
{
    const struct coupling *coupling = &source->coupling;
    struct squeak_finding finding = {
        SQUEAK_OVERHEARD, .onset_frame = call->onset_frame, .offset_frame = call->offset_frame,
        .call = call, .from = {coupling->from->channel, .down_db = -coupling->level_db}};
    call->from_cage = coupling->from->cage;
    source->n_overheard++;
    struct span span = span_of(self, &finding);
    RESERVE(self->unsourced, self->capacity, self->n_unsourced + 1);
    self->unsourced[self->n_unsourced++] = (struct unsourced){
        finding, coupling->from, recent_time_s(&self->sound, span.first) - coupling->lag_s,
        recent_time_s(&self->sound, span.end) - coupling->lag_s};
}

/* Leaves in `own_calls` what the leaks do not explain, and returns the columns that they do. A
 * call that is left may still be a copy: from a neighbour that it shows for the first time, or
 * louder than copies usually are. The sound is then divided again with that knowledge. */
static struct span divide(struct copies *self, struct span span)
{
    struct span marked = {0};
    for (int round = 1; round <= MAX_ROUNDS; round++) {
        struct leak leaks[MAX_LEAKS];
        size_t n_leaks = neighbours_list_leaks(&self->neighbours, leaks);
        marked = leak_mask_mark(self->mask, span, leaks, n_leaks);
        struct findings left = {0};
        leak_mask_find_own_calls(self->mask, &left);
        bool has_copy = false;
        for (struct squeak_finding call; findings_take(&left, &call);)
            if (neighbours_find_source(&self->neighbours, call.call, span_of(self, &call))) {
                struct span copy = span_of(self, &call);
                marked = span_length(marked) ? span_hull(marked, copy) : copy;
                has_copy = true;
                call_destroy(call.call);
            } else {
                findings_add(&self->own_calls, call);
            }
        findings_free(&left);
        if (!has_copy || round == MAX_ROUNDS)
            break;
        for (struct squeak_finding call; findings_take(&self->own_calls, &call);)
            call_destroy(call.call);
    }
    return marked;
}

/* The first of the own calls answers the sound's onset, if it begins there. Returns the part of the
 * sound that the own calls and the marked columns leave over, together with the marked columns. */
static struct span pass_on_own_calls(struct copies *self, const struct squeak_finding *sound,
                                     struct span marked)
{
    struct span span = span_of(self, sound);
    const struct squeak_finding *first = findings_peek(&self->own_calls);
    bool keeps_onset = first && span_of(self, first).first <= span.first + 2;
    if (!keeps_onset)
        findings_add_retract(self->findings, sound->id);
    uint64_t own_end = span.first;
    marked.first = keeps_onset ? marked.first : span.first;
    for (struct squeak_finding call; findings_take(&self->own_calls, &call); keeps_onset = false) {
        call.id = keeps_onset ? sound->id : findings_add_onset(self->findings, call.onset_frame);
        own_end = span_of(self, &call).end;
        findings_add(self->findings, call);
    }
    marked.end = own_end + 2 >= span.end ? marked.end : span.end;
    return marked;
}

static void judge(struct copies *self, struct squeak_finding sound)
{
    struct span span = span_of(self, &sound);
    struct neighbours *neighbours = &self->neighbours;
    struct leak leaks[MAX_LEAKS];
    bool is_copy = neighbours_examine(neighbours, sound.call, span);
    size_t n_leaks = neighbours_list_leaks(neighbours, leaks);
    if (n_leaks && !self->mask)
        self->mask = leak_mask_create(&self->sound, &self->context->config);
    if (!is_copy && !(n_leaks && span_length(leak_mask_mark(self->mask, span, leaks, n_leaks)))) {
        findings_add(self->findings, sound);
        return;
    }
    struct span marked = divide(self, span);
    if (!findings_peek(&self->own_calls)) {
        findings_add_retract(self->findings, sound.id);
        add_overheard(self, sound.call, neighbours_main_source(neighbours));
        return;
    }
    struct span taken = pass_on_own_calls(self, &sound, marked);
    if (taken.first < taken.end)
        add_overheard(self, leak_mask_describe_copies(self->mask, taken),
                      neighbours_main_source(neighbours));
    call_destroy(sound.call);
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

/* An overheard sound is passed on once its source has logged a call that overlaps it. The source
 * may never do so, as when it has taken the sound for a ping. */
static void pass_on_overheard(struct copies *self, bool may_wait)
{
    const struct spectrogram *spectrogram = self->sound.spectrogram;
    double given_up_s = recent_time_s(&self->sound, spectrogram->n_columns) -
                        (double)spectrogram->kept_columns * spectrogram->hop_ms / 1e3;
    size_t n_left = 0;
    for (size_t i = 0; i < self->n_unsourced; i++) {
        struct unsourced *sound = &self->unsourced[i];
        sound->finding.from.id =
            peak_log_find_call(sound->from->log, sound->onset_s, sound->offset_s);
        if (!sound->finding.from.id && may_wait && sound->offset_s > given_up_s) {
            self->unsourced[n_left++] = *sound;
        } else {
            sound->finding.id = findings_new_id(self->findings);
            findings_add(self->findings, sound->finding);
        }
    }
    self->n_unsourced = n_left;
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
        copies->sound.first_logged = peak_log_clock(copies->sound.log).end;
    }
}
