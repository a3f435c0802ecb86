#include "daemon/analysis/heard_events.h"

#include "daemon/system/log.h"

#include <stdlib.h>

enum heard_kind {
    HEARD_OPENING,
    HEARD_ONSET,
    HEARD_RETRACT,
    HEARD_CALL,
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
    struct moment at, until;
    void *owned; /* an opening, a call, a chunk or a text */
    const char *reason;
    uint64_t amount;
};

static void add(struct heard_events *events, struct heard_event event)
{
    RESERVE(events->items, events->capacity, events->n + 1);
    events->items[events->n++] = event;
    events->bytes += sizeof event;
}

static void on_onset(void *events, struct moment onset)
{
    add(events, (struct heard_event){HEARD_ONSET, .at = onset});
}

static void on_retract(void *events)
{
    add(events, (struct heard_event){.kind = HEARD_RETRACT});
}

/* Its clip goes by its number in the recording, until it has an id. */
static uint64_t on_call(void *user, const struct call *call, struct moment onset,
                        struct moment offset)
{
    struct heard_events *events = user;
    add(events,
        (struct heard_event){HEARD_CALL, .at = onset, .until = offset, .owned = call_copy(call)});
    events->bytes += sizeof *call + call->n_slices * sizeof *call->slices;
    return ++events->n_calls;
}

static void on_clip(void *user, struct audio_chunk *chunk)
{
    struct heard_events *events = user;
    add(events, (struct heard_event){HEARD_CLIP, .owned = chunk});
    events->bytes += chunk->n_frames * sizeof *chunk->samples;
}

static void on_interference(void *events, struct moment onset)
{
    add(events, (struct heard_event){HEARD_INTERFERENCE, .at = onset});
}

static void on_advanced(void *events, struct moment end)
{
    add(events, (struct heard_event){HEARD_ADVANCED, .at = end});
}

static void on_audible(void *events, struct moment since)
{
    add(events, (struct heard_event){HEARD_AUDIBLE, .at = since});
}

static void on_inaudible(void *events, struct moment since, const char *reason)
{
    add(events, (struct heard_event){HEARD_INAUDIBLE, .at = since, .reason = reason});
}

struct channel_listener heard_events_listener(struct heard_events *events)
{
    return (struct channel_listener){on_onset,    on_retract, on_call,      on_interference,
                                     on_advanced, on_audible, on_inaudible, events};
}

struct chunk_sink heard_events_sink(struct heard_events *events)
{
    return (struct chunk_sink){on_clip, events};
}

void heard_events_add_opening(struct heard_events *events, const struct opening *opening)
{
    add(events,
        (struct heard_event){HEARD_OPENING, .owned = memory_copy(opening, 1, sizeof *opening)});
    events->n_calls = 0;
}

void heard_events_add_end(struct heard_events *events, struct moment end)
{
    add(events, (struct heard_event){HEARD_END, .at = end});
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
    free((void *)opening->segments);
    free((void *)opening->names);
    free(opening);
}

void heard_events_destroy(void *taken)
{
    struct heard_events *events = taken;
    for (size_t i = 0; i < events->n; i++) {
        const struct heard_event *event = &events->items[i];
        if (event->kind == HEARD_CALL)
            call_destroy(event->owned);
        else if (event->kind == HEARD_OPENING)
            destroy_opening(event->owned);
        else
            free(event->owned);
    }
    free(events->items);
    free(events);
}

static void tell_opening(struct telling *telling, struct heard_event *event)
{
    destroy_opening(telling->opening);
    telling->opening = event->owned;
    event->owned = NULL;
    telling->listener = cage_begin_telling(telling->cage, telling->opening);
    telling->n_ids = 0;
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

static void tell(struct telling *telling, struct heard_event *event)
{
    const struct channel_listener *listener = &telling->listener;
    switch (event->kind) {
    case HEARD_OPENING:
        tell_opening(telling, event);
        break;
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
        cage_end_telling(telling->cage, event->at);
        break;
    case HEARD_PROGRESS:
        progress_advance(telling->progress, event->amount);
        break;
    case HEARD_WARNING:
        log_warning("%s", (char *)event->owned);
        break;
    }
}

bool telling_tell(struct telling *telling, struct heard_events *taken, struct error *error)
{
    bool is_well = true;
    for (struct heard_event *event = taken->items; is_well && event < taken->items + taken->n;
         event++) {
        is_well =
            event->kind != HEARD_OPENING ||
            animal_dictionaries_choose(&telling->dictionaries, telling->cage,
                                       ((const struct opening *)event->owned)->metadata, error);
        if (is_well)
            tell(telling, event);
    }
    heard_events_destroy(taken);
    return is_well;
}

void telling_free(struct telling *telling)
{
    destroy_opening(telling->opening);
    animal_dictionaries_free(&telling->dictionaries);
    free(telling->ids);
}
