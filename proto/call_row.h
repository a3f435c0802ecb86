/* All that is told of a call. Its event, its row in the store, and every reply and export of it are
 * made from these structs. */
#pragma once
#include "core/dictionary/curation.h"
#include "core/measure/measures.h"
#include "proto/message.h"

/* Of the numbers that are rounded alike in an event and in the store. */
enum {
    ONSET_DECIMALS = 6,
    TIME_DECIMALS = 3,
    SIMILARITY_DECIMALS = 3,
};

struct labelling {
    struct type_match match; /* NO_LABEL until there is a dictionary */
    int learned_label;       /* before any merge by the user */
    bool rejected;
    char dictionary[DICTIONARY_ID_BYTES]; /* empty if the cage has none */
    int version;
    /* That a user gave to the type, and to an example. Both are empty in a stored call. */
    char name[TYPE_NAME_BYTES], spread_name[TYPE_NAME_BYTES];
};

/* Where an overheard call belongs. */
struct call_origin {
    char cage[CAGE_BYTES]; /* empty for a cage's own call */
    int channel;
    uint64_t call; /* 0 if that was not saved */
    double down_db;
};

struct call_row {
    uint64_t id, recording;
    struct cage_id cage;
    double onset_s, offset_s; /* in the recording */
    double time_s;            /* of the onset, since 1970 */
    bool has_guessed_time;    /* from its file's time of modification */
    struct labelling labelling;
    struct measures measures;
    /* Pitch at even steps from the onset; NaN where the call is silent. Borrowed. */
    const float *contour_hz;
    size_t n_contour;
    double contour_step_ms;
    const char *given_name; /* by a table; borrowed, and may be NULL */
    int best_channel;       /* 0 unless the cage has several */
    struct call_origin from;
    bool has_no_event; /* since a correction announces it */
    bool is_drawn;     /* by a user */
};

/* A call as it stands after relabelling and edits. Texts are borrowed, and may be NULL. */
struct stored_call {
    struct call_row row;
    uint64_t seq; /* of the event that announced it */
    int announced_label;
    const char *name, *spread_name, *rejected_for;
};

/* Adds the fields of a call event, all but its type and seq. */
void json_add_call(cJSON *object, const struct call_row *row);

/* The same for an overheard event. */
void json_add_overheard(cJSON *object, const struct call_row *row);

/* A call event with the present label, and what has become of the call since. */
cJSON *stored_call_json(const struct stored_call *call);
