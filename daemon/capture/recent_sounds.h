/* The latest sounds of one recording, each with its type as far as that is known: the likely one
 * while it sounds, and its label once it is a call. */
#pragma once
#include "daemon/dictionary/early.h"
#include "proto/call_row.h"

enum {
    /* A bird's fastest trill has fewer notes than this between an onset and its call. */
    MAX_RECENT_SOUNDS = 16,
};

struct typed_sound {
    uint64_t call; /* It is 0 for a free place. */
    double onset_s, end_s;
    struct likely_type type;
    double next_event_ms; /* The next sounding event is due at this time into the call. */
};

/* It starts as all zeros. */
struct recent_sounds {
    struct typed_sound items[MAX_RECENT_SOUNDS];
    size_t n_added;
};

/* Returns NULL if it is not among them. */
struct typed_sound *recent_sounds_find(struct recent_sounds *sounds, uint64_t call);

/* Notes that the sound lasts from the onset to the end, and adds it if it is new. */
struct typed_sound *recent_sounds_note(struct recent_sounds *sounds, uint64_t call, double onset_s,
                                       double end_s);
/* An outlier is like no type, and is given none. */
void recent_sounds_note_call(struct recent_sounds *sounds, const struct call_row *call);
void recent_sounds_retract(struct recent_sounds *sounds, uint64_t call);

/* Returns the last sound before this one, or NULL if there was none in the same bout, or none that
 * began at `since_s` or later. */
const struct typed_sound *recent_sounds_before(const struct recent_sounds *sounds,
                                               const struct typed_sound *sound, double since_s);
