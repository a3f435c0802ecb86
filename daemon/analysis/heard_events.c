#include "daemon/analysis/heard_events.h"

#include "daemon/system/log.h"

#include <stdlib.h>
#include <string.h>

enum heard_kind {
    HEARD_OPENING,
    HEARD_ONSET,
    HEARD_RETRACT,
    HEARD_CALL,
    HEARD_OVERHEARD,
    HEARD_PULSE,
    HEARD_CLIP,
    HEARD_INTERFERENCE,
    HEARD_ADVANCED,
    HEARD_AUDIBLE,
    HEARD_INAUDIBLE,
    HEARD_END,
    HEARD_PROGRESS,
    HEARD_WARNING,
};

struct heard_event {
    enum heard_kind kind;
    size_t recording;
    struct moment at, until;
    void *owned; /* an opening, a call, a chunk or a text */
    const char *reason;
    uint64_t amount; /* of progress; or the number of the call that was overheard */
    int from_channel;
    float down_db;
};

static void add(struct heard_events *events, struct heard_event event)
{
    RESERVE(events->items, events->capacity, events->n + 1);
    events->items[events->n++] = event;
    events->bytes += sizeof event;
}

static void add_to(const struct heard_recording *recording, struct heard_event event)
{
    event.recording = recording->index;
    add(recording->events, event);
}

static void on_onset(void *recording, struct moment onset)
{
    add_to(recording, (struct heard_event){HEARD_ONSET, .at = onset});
}

static void on_retract(void *recording)
{
    add_to(recording, (struct heard_event){.kind = HEARD_RETRACT});
}

static void add_call(const struct heard_recording *recording, const struct squeak_call *call,
                     struct heard_event event)
{
    event.owned = call_copy(call);
    add_to(recording, event);
    recording->events->bytes += sizeof *call + call->n_slices * sizeof *call->slices;
}

/* It goes by its number in the file, until it has an id. */
static uint64_t on_call(void *user, const struct squeak_call *call, struct moment onset,
                        struct moment offset)
{
    const struct heard_recording *recording = user;
    add_call(recording, call, (struct heard_event){HEARD_CALL, .at = onset, .until = offset});
    return ++recording->events->n_calls;
}

static void on_overheard(void *recording, const struct squeak_call *call, struct moment onset,
                         struct moment offset, struct overheard overheard)
{
    add_call(recording, call,
             (struct heard_event){
                 HEARD_OVERHEARD, .at = onset, .until = offset, .amount = overheard.from_call,
                 .from_channel = overheard.from->channel, .down_db = overheard.down_db});
}

static void on_pulse(void *recording, struct moment onset, struct moment offset)
{
    add_to(recording, (struct heard_event){HEARD_PULSE, .at = onset, .until = offset});
}

static void on_clip(void *user, struct audio_chunk *chunk)
{
    struct heard_events *events = user;
    add(events, (struct heard_event){HEARD_CLIP, .owned = chunk});
    events->bytes += chunk->n_frames * sizeof *chunk->finished;
}

static void on_interference(void *recording, struct moment onset)
{
    add_to(recording, (struct heard_event){HEARD_INTERFERENCE, .at = onset});
}

static void on_advanced(void *recording, struct moment end)
{
    add_to(recording, (struct heard_event){HEARD_ADVANCED, .at = end});
}

static void on_audible(void *recording, struct moment since)
{
    add_to(recording, (struct heard_event){HEARD_AUDIBLE, .at = since});
}

static void on_inaudible(void *recording, struct moment since, const char *reason)
{
    add_to(recording, (struct heard_event){HEARD_INAUDIBLE, .at = since, .reason = reason});
}

struct channel_listener heard_events_listener(struct heard_recording *recording)
{
    return (struct channel_listener){on_onset,     on_retract,      on_call,     on_overheard,
                                     on_pulse,     on_interference, on_advanced, on_audible,
                                     on_inaudible, recording};
}

struct chunk_sink heard_events_sink(struct heard_events *events)
{
    return (struct chunk_sink){on_clip, events};
}

void heard_events_add_opening(const struct heard_recording *recording,
                              const struct opening *opening)
{
    add_to(recording,
           (struct heard_event){HEARD_OPENING, .owned = memory_copy(opening, 1, sizeof *opening)});
}

void heard_events_add_end(const struct heard_recording *recording, struct moment end)
{
    add_to(recording, (struct heard_event){HEARD_END, .at = end});
}

void heard_events_add_progress(struct heard_events *events, uint64_t amount)
{
    add(events, (struct heard_event){HEARD_PROGRESS, .amount = amount});
}

void heard_events_add_warning(struct heard_events *events, char *text)
{
    add(events, (struct heard_event){HEARD_WARNING, .owned = text});
}

struct heard_events *heard_events_take(struct heard_events *events)
{
    struct heard_events *taken = memory_copy(events, 1, sizeof *events);
    *events = (struct heard_events){.n_calls = events->n_calls};
    return taken;
}

static void destroy_opening(struct opening *opening)
{
    if (!opening)
        return;
    free((void *)opening->path);
    free((void *)opening->skips);
    free((void *)opening->segments);
    free((void *)opening->names);
    free(opening);
}

void heard_events_destroy(void *taken)
{
    struct heard_events *events = taken;
    for (size_t i = 0; i < events->n; i++) {
        const struct heard_event *event = &events->items[i];
        if (event->kind == HEARD_CALL || event->kind == HEARD_OVERHEARD)
            call_destroy(event->owned);
        else if (event->kind == HEARD_OPENING)
            destroy_opening(event->owned);
        else
            free(event->owned);
    }
    free(events->items);
    free(events);
}

static bool tell_opening(struct telling *telling, struct heard_event *event, struct error *error)
{
    struct told_recording *recording = &telling->recordings[event->recording];
    if (!event->recording)
        telling->n_ids = 0;
    if (!recording->cage)
        recording->cage = event->recording ? cage_open_twin(telling->cage) : telling->cage;
    destroy_opening(recording->opening);
    recording->opening = event->owned;
    event->owned = NULL;
    if (!animal_dictionaries_choose(&telling->dictionaries, recording->cage,
                                    recording->opening->metadata, error))
        return false;
    recording->listener = cage_begin_telling(recording->cage, recording->opening);
    return true;
}

static void tell_overheard(const struct telling *telling, const struct heard_event *event)
{
    const struct channel_listener *listener = &telling->recordings[event->recording].listener;
    struct microphone from = {.channel = event->from_channel};
    memcpy(from.cage, cage_config(telling->cage)->name, CAGE_BYTES);
    listener->overheard(listener->user, event->owned, event->at, event->until,
                        (struct overheard){&from, telling->ids[event->amount - 1], event->down_db});
}

static void tell_clip(const struct telling *telling, struct heard_event *event)
{
    struct audio_chunk *chunk = event->owned;
    chunk->call = telling->ids[chunk->call - 1];
    if (!chunk->call)
        return;
    event->owned = NULL;
    struct chunk_sink sink = audio_writer_sink(cage_call_path(telling->cage)->engine->audio_writer);
    sink.take(sink.user, chunk);
}

static bool tell(struct telling *telling, struct heard_event *event, struct error *error)
{
    const struct told_recording *recording = &telling->recordings[event->recording];
    const struct channel_listener *listener = &recording->listener;
    switch (event->kind) {
    case HEARD_OPENING:
        return tell_opening(telling, event, error);
    case HEARD_ONSET:
        listener->onset(listener->user, event->at);
        break;
    case HEARD_RETRACT:
        listener->retract(listener->user);
        break;
    case HEARD_CALL:
        RESERVE(telling->ids, telling->capacity, telling->n_ids + 1);
        telling->ids[telling->n_ids++] =
            listener->call(listener->user, event->owned, event->at, event->until);
        break;
    case HEARD_OVERHEARD:
        tell_overheard(telling, event);
        break;
    case HEARD_PULSE:
        listener->pulse(listener->user, event->at, event->until);
        break;
    case HEARD_CLIP:
        tell_clip(telling, event);
        break;
    case HEARD_INTERFERENCE:
        listener->interference(listener->user, event->at);
        break;
    case HEARD_ADVANCED:
        listener->advanced(listener->user, event->at);
        break;
    case HEARD_AUDIBLE:
        listener->audible(listener->user, event->at);
        break;
    case HEARD_INAUDIBLE:
        listener->inaudible(listener->user, event->at, event->reason);
        break;
    case HEARD_END:
        cage_end_telling(recording->cage, event->at);
        break;
    case HEARD_PROGRESS:
        progress_advance(telling->progress, event->amount);
        break;
    case HEARD_WARNING:
        log_warning("%s", (char *)event->owned);
        break;
    }
    return true;
}

bool telling_tell(struct telling *telling, struct heard_events *taken, struct error *error)
{
    bool is_well = true;
    for (struct heard_event *event = taken->items; is_well && event < taken->items + taken->n;
         event++)
        is_well = tell(telling, event, error);
    heard_events_destroy(taken);
    return is_well;
}

void telling_free(struct telling *telling)
{
    for (size_t i = 0; i < MAX_CHANNELS; i++) {
        cage_close(i ? telling->recordings[i].cage : NULL);
        destroy_opening(telling->recordings[i].opening);
    }
    animal_dictionaries_free(&telling->dictionaries);
    free(telling->ids);
}
