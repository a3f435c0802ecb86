/* The events that are sent at once and never stored. docs/reference/protocol.md and schema.json
 * describe them, and saved_event.h has the rest. */
#pragma once
#include "core/health.h"
#include "core/map/map.h"
#include "core/spectrum/strip.h"
#include "core/trigger/trigger.h"
#include "proto/message.h"

struct map_call {
    struct trajectory slices;
    int label;
    const char *name; /* that has spread to it; borrowed, and may be NULL */
};

/* The calls of a map's view, in order, and what their labels refer to. */
struct map_legend {
    const char *dictionary; /* borrowed, and may be NULL */
    int version;            /* 0 if there is none, or it is not known */
    struct map_call *calls;
    size_t n_calls;
};

struct message *event_hello(const char *host, const char *store);
struct message *event_onset(const struct cage_id *cage, const struct squeak_finding *onset,
                            double onset_s);
/* The label may be NO_LABEL, and the name empty. */
struct message *event_sounding(const struct cage_id *cage, const struct sounding *sounding,
                               double heard_s, int label, const char *name, double confidence);
struct message *event_retract(const struct cage_id *cage, uint64_t call);
struct message *event_map(const struct cage_id *cage, const struct map_view *view,
                          const struct map_legend *legend);
/* With one point for each call. */
struct message *event_map_summary(const struct cage_id *cage, const struct map_view *view,
                                  const struct map_legend *legend);
struct message *event_spectrum(const struct cage_id *cage, uint64_t recording,
                               const struct strip *strip);
/* A `dictionary` event, stored or not, as a new subscriber gets it: with no seq and no changes. */
struct message *event_current_dictionary(const cJSON *dictionary);
/* `detail` may be empty. */
struct message *event_health(const struct cage_id *cage, enum health health, const char *detail);

void json_add_health(cJSON *object, enum health health, const char *detail);
