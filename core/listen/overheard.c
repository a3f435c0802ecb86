#include "core/listen/overheard.h"

#include "core/memory.h"

#include <stdlib.h>

enum {
    MAX_LATER_CALLS = 100, /* A call is taken back only until so many others have followed it. */
};

struct overheard_sound {
    struct squeak_finding finding;
    size_t source;
    double onset_s, offset_s; /* These are times at the source. */
    /* If this is not 0, the sound counts as a call until that suspicion of the source is proven. */
    uint64_t suspicion;
    uint64_t call_number;
};

void overheard_add(struct overheard *overheard, size_t source, struct squeak_call *call,
                   bool was_counted)
{
    const struct recent_sound *sound = overheard->neighbours->sound;
    const struct neighbour *neighbour = &overheard->neighbours->items[source];
    const struct coupling *coupling = &neighbour->leak.coupling;
    call->from_cage = coupling->from->cage;
    struct squeak_finding finding = {
        SQUEAK_OVERHEARD, .onset_frame = call->onset_frame, .offset_frame = call->offset_frame,
        .call = call, .from = {coupling->from->channel, .down_db = -coupling->level_db}};
    struct span span = spectrogram_span_of(sound->spectrogram, finding_frames(&finding));
    RESERVE(overheard->items, overheard->capacity, overheard->n + 1);
    overheard->items[overheard->n++] =
        (struct overheard_sound){finding,
                                 source,
                                 recent_time_s(sound, span.first) - coupling->lag_s,
                                 recent_time_s(sound, span.end) - coupling->lag_s,
                                 was_counted ? neighbour->n_suspicions : 0,
                                 overheard->n_calls};
}

/* Takes back a call once its suspected source is proven. Returns false if that can no longer be. */
static bool follow_suspicion(struct overheard *self, struct overheard_sound *sound)
{
    const struct neighbour *source = &self->neighbours->items[sound->source];
    if (source->n_suspicions != sound->suspicion || source->standing == STRANGER ||
        self->n_calls > sound->call_number + MAX_LATER_CALLS)
        return false;
    if (source->standing == PROVEN) {
        findings_add(self->findings,
                     (struct squeak_finding){SQUEAK_INTERFERENCE,
                                             .onset_frame = sound->finding.onset_frame});
        sound->suspicion = 0;
    }
    return true;
}

/* A sound waits until its source has logged a call that overlaps it. The source may never do so, as
 * when it has taken the sound for a ping, so the wait is limited to the longest call. */
void overheard_settle(struct overheard *overheard, bool may_wait)
{
    const struct recent_sound *recent = overheard->neighbours->sound;
    double given_up_s = recent_time_s(recent, spectrogram_oldest_column(recent->spectrogram));
    size_t n_left = 0;
    for (size_t i = 0; i < overheard->n; i++) {
        struct overheard_sound sound = overheard->items[i];
        if (sound.suspicion && !follow_suspicion(overheard, &sound)) {
            call_destroy(sound.finding.call);
            continue;
        }
        struct neighbour *source = &overheard->neighbours->items[sound.source];
        struct squeak_origin *from = &sound.finding.from;
        if (!from->id)
            from->id =
                peak_log_find_call(source->leak.coupling.from->log, sound.onset_s, sound.offset_s);
        if (sound.suspicion || (!from->id && may_wait && sound.offset_s > given_up_s)) {
            overheard->items[n_left++] = sound;
        } else {
            sound.finding.id = findings_new_id(overheard->findings);
            findings_add(overheard->findings, sound.finding);
            source->n_overheard++;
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
