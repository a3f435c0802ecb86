#include "core/listen/overheard.h"

#include "core/memory.h"

#include <stdlib.h>

enum {
    MAX_OVERLAPPING_CALLS = 16,
    MAX_LATER_CALLS = 100, /* A call is taken back only until so many others have followed it. */
};

struct overheard_sound {
    struct squeak_finding finding;
    size_t source;            /* This is the index of the neighbour that it counts for. */
    struct coupling coupling; /* The sound is traced back through this one. */
    double onset_s, offset_s; /* These are times at the coupling's other microphone. */
    enum overheard_kind kind;
    struct suspects suspects; /* It has some only while the sound counts as a call. */
    uint64_t call_number;     /* The number of calls that the cage had had before. */
    bool is_own_echo;         /* The source has overheard a call of this cage at that time. */
    uint64_t n_searched; /* The number of calls in the source's log when that was last searched. */
};

static struct overheard_sound *add_sound(struct overheard *overheard, size_t source,
                                         const struct coupling *coupling, struct squeak_call *call,
                                         enum overheard_kind kind)
{
    const struct recent_sound *sound = overheard->neighbours->sound;
    call->from_cage = coupling->from->cage;
    struct squeak_finding finding = {
        SQUEAK_OVERHEARD, .onset_frame = call->onset_frame, .offset_frame = call->offset_frame,
        .call = call, .from = {coupling->from->channel, .down_db = -coupling->level_db}};
    struct span span = spectrogram_span_of(sound->spectrogram, finding_frames(&finding));
    RESERVE(overheard->items, overheard->capacity, overheard->n + 1);
    overheard->items[overheard->n] =
        (struct overheard_sound){finding,
                                 source,
                                 *coupling,
                                 recent_time_s(sound, span.first) - coupling->lag_s,
                                 recent_time_s(sound, span.end) - coupling->lag_s,
                                 kind,
                                 .call_number = overheard->n_calls};
    return &overheard->items[overheard->n++];
}

void overheard_add(struct overheard *overheard, size_t source, struct squeak_call *call,
                   enum overheard_kind kind)
{
    add_sound(overheard, source, &overheard->neighbours->items[source].leak.coupling, call, kind);
}

void overheard_hold(struct overheard *overheard, const struct suspects *suspects,
                    struct squeak_call *call)
{
    const struct suspect *loudest = &suspects->items[0];
    add_sound(overheard, loudest->index, &loudest->coupling, call, REJECTED_CALL)->suspects =
        *suspects;
}

/* Takes back a held call once its suspects are proven. Returns false if that can no longer be. */
static bool follow_suspicion(struct overheard *self, struct overheard_sound *sound)
{
    enum verdict verdict = neighbours_judge(self->neighbours, &sound->suspects, &sound->source);
    if (verdict == OWN_CALL || self->n_calls > sound->call_number + MAX_LATER_CALLS)
        return false;
    if (verdict == COPY) {
        findings_add(self->findings,
                     (struct squeak_finding){SQUEAK_INTERFERENCE,
                                             .onset_frame = sound->finding.onset_frame});
        sound->suspects.n = 0;
    }
    return true;
}

/* The source may have overheard the sound too, and then knows where it came from. This microphone
 * logs that in turn, for the cages beyond. A call of the source's own is likelier, though, and may
 * end later, so an overheard one is accepted only at the last try. */
static void find_origin(const struct overheard *self, struct overheard_sound *sound,
                        bool is_last_try)
{
    const struct microphone *own = self->neighbours->microphone;
    const struct coupling *coupling = &sound->coupling;
    uint64_t n_calls = peak_log_clock(coupling->from->log).n_calls;
    if (sound->finding.from.id || (n_calls == sound->n_searched && !is_last_try))
        return;
    sound->n_searched = n_calls;
    struct logged_call calls[MAX_OVERLAPPING_CALLS], longest[2] = {0};
    double longest_s[2] = {0};
    for (size_t i = peak_log_find_calls(coupling->from->log, sound->onset_s, sound->offset_s, calls,
                                        MAX_OVERLAPPING_CALLS);
         i--;) {
        double overlap_s =
            fmin(calls[i].offset_s, sound->offset_s) - fmax(calls[i].onset_s, sound->onset_s);
        bool is_own = strcmp(calls[i].origin->cage, own->cage) == 0;
        bool is_second_hand = calls[i].origin != coupling->from;
        sound->is_own_echo |= is_own && sound->kind == MASKED_SOUND;
        if (!is_own && overlap_s > longest_s[is_second_hand]) {
            longest[is_second_hand] = calls[i];
            longest_s[is_second_hand] = overlap_s;
        }
    }
    struct logged_call call = longest[is_last_try && !longest[0].id];
    if (!call.id)
        return;
    call.down_db += sound->finding.from.down_db;
    sound->finding.from = (struct squeak_origin){call.origin->channel, call.id, call.down_db};
    sound->finding.call->from_cage = call.origin->cage;
    call.onset_s = sound->onset_s + coupling->lag_s;
    call.offset_s = sound->offset_s + coupling->lag_s;
    if (!sound->suspects.n)
        peak_log_add_call(own->log, call);
}

/* A sound waits until its source has logged a call that overlaps it. The source may never do so, as
 * when it has taken the sound for a ping, so the wait is limited to the longest call. If the source
 * had only a copy of this cage's call, the mask has trimmed that call's echo, and nothing was
 * overheard. */
void overheard_settle(struct overheard *overheard, bool may_wait)
{
    const struct recent_sound *recent = overheard->neighbours->sound;
    double given_up_s = recent_time_s(recent, spectrogram_oldest_column(recent->spectrogram));
    size_t n_left = 0;
    for (size_t i = 0; i < overheard->n; i++) {
        struct overheard_sound sound = overheard->items[i];
        if (sound.suspects.n && !follow_suspicion(overheard, &sound)) {
            call_destroy(sound.finding.call);
            continue;
        }
        bool is_last_try = !may_wait || sound.offset_s <= given_up_s;
        find_origin(overheard, &sound, is_last_try);
        if (sound.suspects.n || (!sound.finding.from.id && !is_last_try)) {
            overheard->items[n_left++] = sound;
        } else if (!sound.finding.from.id && sound.is_own_echo) {
            call_destroy(sound.finding.call);
        } else {
            sound.finding.id = findings_new_id(overheard->findings);
            findings_add(overheard->findings, sound.finding);
            overheard->neighbours->items[sound.source].n_overheard++;
            overheard->neighbours->has_overheard = true;
        }
    }
    overheard->n = n_left;
}

void overheard_free(struct overheard *overheard)
{
    for (size_t i = 0; i < overheard->n; i++)
        call_destroy(overheard->items[i].finding.call);
    free(overheard->items);
}
