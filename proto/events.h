/* The events that are sent at once and never stored. docs/protocol.md and schema.json describe
 * them, and saved_event.h has the rest. */
#pragma once
#include "core/map/map.h"
#include "core/signal/strip.h"
#include "proto/health.h"
#include "proto/message.h"

/* The name that has spread to a call, or NULL. */
typedef const char *spread_name_fn(const void *user, uint64_t call);

struct message *event_hello(const char *host, const char *store);
struct message *event_onset(const struct cage_id *cage, uint64_t call, double onset_s);
struct message *event_retract(const struct cage_id *cage, uint64_t call);
struct message *event_map(const struct cage_id *cage, const struct map_view *view,
                          spread_name_fn *name_of, const void *user);
struct message *event_spectrum(const struct cage_id *cage, uint64_t recording,
                               const struct strip *strip);
/* `detail` may be empty. */
struct message *event_health(const struct cage_id *cage, enum health health, const char *detail);

void json_add_health(cJSON *object, enum health health, const char *detail);
