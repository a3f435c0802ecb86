/* What a host publishes from its outbox, checked and turned into a struct. docs/facility.md has the
 * format, and the view `outgoing` of outbox.sql writes it. */
#pragma once
#include "proto/events.h"
#include "proto/fields.h"

enum {
    MAX_RELAYED_BYTES = 1 << 20,
};

enum relayed_type {
    RELAYED_CALL,
    RELAYED_GAP,
    RELAYED_DICTIONARY,
    RELAYED_RECORDING,
    RELAYED_LISTENING,
    RELAYED_TRIAL,
    RELAYED_MARK,
};
/* Also the last parts of their topics. Ends with NULL. */
extern const char *const relayed_names[];

/* Which fields are set depends on the type. Texts are borrowed from the JSON. */
struct relayed {
    enum relayed_type type;
    const char *cage;
    uint64_t recording;
    double from_s, to_s;           /* in the recording */
    double from_time_s, to_time_s; /* a running trial has NaN for the second */
    const char *text; /* a gap's reason, a recording's source, a trial's name, or a mark's text */
    cJSON *details;   /* a recording's settings, or a trial's metadata */

    enum preset preset;
    int channel;
    uint32_t rate_hz;
    const char *dictionary, *squeakd;

    struct call call;                      /* without its patch's cells, or slices */
    uint8_t packed_patch[2 * PATCH_CELLS]; /* a zlib stream */
    size_t packed_bytes;
};

/* Whether it succeeds or not, free it afterwards. */
bool relayed_read(const cJSON *json, struct relayed *relayed, struct error *error);
void relayed_free(struct relayed *relayed);
