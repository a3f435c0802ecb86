/* The live cages and the stations that feed them. */
#pragma once
#include "daemon/capture/cage_report.h"

struct cage_set;

struct cage_set *cage_set_create(struct engine *engine);
/* Stops every cage. Accepts NULL. */
void cage_set_destroy(struct cage_set *cage_set);

/* Makes the cages those of the configuration, leaving alone the ones that are unchanged. It waits
 * for threads and the disk, and only one thread may be in it. A cage that cannot be opened is left
 * out and reported, and the rest go on. */
bool cage_set_apply(struct cage_set *cage_set, const struct config *config, struct error *error);

/* Any thread. Meanwhile a cage may be absent that has not been removed. */
bool cage_set_is_changing(const struct cage_set *cage_set);

/* Any thread. Does nothing if there is no such cage. */
void cage_set_set_watched(struct cage_set *cage_set, const char *cage, bool is_watched);

/* Any thread; never waits for long. A cage that is otherwise well shows a fault of the disk. The
 * caller frees the result. */
struct cage_report *cage_set_report(struct cage_set *cage_set, size_t *count);
