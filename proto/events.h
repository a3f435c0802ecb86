/* The events of the protocol. docs/protocol.md and schema.json describe them. Those that are
 * stored get their seq later. */
#pragma once
#include "core/dictionary/curation.h"
#include "core/map/map.h"
#include "core/signal/call.h"
#include "core/signal/strip.h"
#include "proto/health.h"
#include "proto/message.h"

struct labelling {
    struct verdict verdict; /* NO_LABEL until there is a dictionary */
    int learned_label;      /* before any merge by the user */
    bool rejected;
    const char *dictionary; /* NULL if learning is off */
    int version;
};

struct heard_call {
    const char *cage;
    uint64_t id, recording;
    double onset_s, offset_s, time_s;
    const struct call *call;
    struct labelling labelling;
};

struct gap {
    const char *cage, *reason;
    double from_s, to_s; /* since 1970 */
};

/* The name that has spread to a call, or NULL. */
typedef const char *spread_name_fn(const void *user, uint64_t call);

struct message *event_hello(const char *host, const char *store);
struct message *event_onset(const char *cage, uint64_t call, double onset_s);
struct message *event_retract(const char *cage, uint64_t call);
struct message *event_call(const struct heard_call *heard);
struct message *event_map(const char *cage, const struct map_view *view, spread_name_fn *name_of,
                          const void *user);
/* Without `changes` it announces an edit of the same version. */
struct message *event_dictionary(const struct dictionary *dictionary,
                                 const struct curation *curation, bool with_changes);
struct message *event_spectrum(const char *cage, uint64_t recording, const struct strip *strip);
struct message *event_gap(const struct gap *gap);
/* `detail` may be empty. */
struct message *event_health(const char *cage, enum health health, const char *detail);

void json_add_health(cJSON *object, enum health health, const char *detail);

extern const char *const change_names[];
