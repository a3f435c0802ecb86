/* Spreads the names of a few example calls through a map, to its other calls and to new ones.
 *
 * A call takes its name from its slices' neighbours and from the example that it is most like. The
 * examples count after they have left the window, and names follow a type that drifts from them. */
#pragma once
#include "core/dictionary/curation.h"
#include "core/map/map.h"

struct spread;

struct named_call {
    uint64_t call;
    char name[TYPE_NAME_BYTES];
    struct patch patch;
};

/* Told when a call gets a name, or another. */
typedef void spread_listener_fn(void *user, uint64_t call, const char *name);

struct spread *spread_create(const struct map *map, enum shaping shaping,
                             const struct named_call *examples, size_t count);
void spread_destroy(struct spread *spread);

/* After each step of the map. */
void spread_update(struct spread *spread, spread_listener_fn *listener, void *user);

/* NULL if the call is not in the window, or is like no example. */
const char *spread_name(const struct spread *spread, uint64_t call);
