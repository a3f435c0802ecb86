/* Spreads the names of a few example calls through a map, to its other calls and to new ones.
 *
 * A call takes its name from its slices' neighbours and from the example that it is most like. The
 * examples count after they have left the window, and names follow a type that drifts from them. */
#pragma once
#include "core/dictionary/curation.h"
#include "core/map/map.h"

struct label_propagation;

struct named_call {
    uint64_t call;
    char name[TYPE_NAME_BYTES];
    struct patch patch;
};

/* Told when a call gets a name, or another. */
typedef void label_propagation_listener_fn(void *user, uint64_t call, const char *name);

struct label_propagation *label_propagation_create(const struct map *map, enum shaping shaping,
                                                   const struct named_call *examples, size_t count);
void label_propagation_destroy(struct label_propagation *propagation);

/* After each step of the map. */
void label_propagation_update(struct label_propagation *propagation,
                              label_propagation_listener_fn *listener, void *user);

/* NULL if the call is not in the window, or is like no example. */
const char *label_propagation_name(const struct label_propagation *propagation, uint64_t call);
