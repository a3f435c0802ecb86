#include "daemon/capture/recent_sounds.h"

/* A longer silence parts two bouts, in song and in a mouse's calling alike. */
static const double max_silence_s = 0.5;

struct typed_sound *recent_sounds_find(struct recent_sounds *sounds, uint64_t call)
{
    for (size_t i = 0; i < MAX_RECENT_SOUNDS; i++)
        if (sounds->items[i].call == call)
            return &sounds->items[i];
    return NULL;
}

struct typed_sound *recent_sounds_note(struct recent_sounds *sounds, uint64_t call, double onset_s,
                                       double end_s)
{
    struct typed_sound *sound = recent_sounds_find(sounds, call);
    if (!sound) {
        sound = &sounds->items[sounds->n_added++ % MAX_RECENT_SOUNDS];
        *sound = (struct typed_sound){call, .type.confidence = NAN};
    }
    sound->onset_s = onset_s;
    sound->end_s = end_s;
    return sound;
}

void recent_sounds_note_call(struct recent_sounds *sounds, const struct call_row *call)
{
    struct likely_type *type =
        &recent_sounds_note(sounds, call->id, call->onset_s, call->offset_s)->type;
    const struct labelling *labelling = &call->labelling;
    *type = (struct likely_type){.confidence = NAN};
    if (labelling->match.label == NO_LABEL || labelling->match.outlier)
        return;
    *type = (struct likely_type){labelling->match.label, labelling->learned_label, .confidence = 1};
    memcpy(type->name, labelling->name, sizeof type->name);
}

void recent_sounds_retract(struct recent_sounds *sounds, uint64_t call)
{
    struct typed_sound *sound = recent_sounds_find(sounds, call);
    if (sound)
        sound->call = 0;
}

const struct typed_sound *recent_sounds_before(const struct recent_sounds *sounds,
                                               const struct typed_sound *sound, double since_s)
{
    const struct typed_sound *last = NULL;
    for (const struct typed_sound *other = sounds->items; other < sounds->items + MAX_RECENT_SOUNDS;
         other++)
        if (other->call && other->onset_s >= since_s && other->onset_s < sound->onset_s &&
            other->end_s + max_silence_s >= sound->onset_s &&
            (!last || other->onset_s > last->onset_s))
            last = other;
    return last;
}
