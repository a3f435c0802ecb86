/* Label propagation: the names of a few example calls pass along the map's neighbour graph to its
 * other calls, and to new ones.
 *
 * A call takes the weighted vote of its slices' neighbours and of its most similar example. The
 * neighbours let a name follow a type that drifts; the examples keep it alive when no named call is
 * left in the window. */
#pragma once
#include "core/dictionary/curation.h"
#include "core/map/map.h"

struct label_propagation;

struct named_call {
    uint64_t call;
    char name[TYPE_NAME_BYTES];
    struct patch patch;
    int label; /* as the map's points have it; may be NO_LABEL */
};

/* Called when a call's name is first set, or changes. */
typedef void label_propagation_listener_fn(void *user, uint64_t call, const char *name);

struct label_propagation *label_propagation_create(struct map *map, enum shaping shaping,
                                                   const struct named_call *examples, size_t count);
void label_propagation_destroy(struct label_propagation *propagation);

/* Call after each step of the map. */
void label_propagation_update(struct label_propagation *propagation,
                              label_propagation_listener_fn *listener, void *user);

/* NULL if the call is not in the window, or is like no example. */
const char *label_propagation_name(const struct label_propagation *propagation, uint64_t call);
