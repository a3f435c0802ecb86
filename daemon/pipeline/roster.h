/* The live cages and the stations that feed them. */
#pragma once
#include "daemon/pipeline/cage_report.h"

struct roster;

struct roster *roster_create(struct pipeline *pipeline);
/* Stops every cage. Accepts NULL. */
void roster_destroy(struct roster *roster);

/* Makes the cages those of the configuration, leaving alone the ones that are unchanged. It waits
 * for threads and the disk, and only one thread may be in it. A cage that cannot be opened is left
 * out and reported, and the rest go on. */
bool roster_apply(struct roster *roster, const struct config *config, struct error *error);

/* Any thread. Meanwhile a cage may be absent that has not been removed. */
bool roster_is_changing(const struct roster *roster);

/* Any thread. Does nothing if there is no such cage. */
void roster_set_watched(struct roster *roster, const char *cage, bool is_watched);

/* Any thread; never waits for long. A cage that is otherwise well shows a fault of the disk. The
 * caller frees the result. */
struct cage_report *roster_report(struct roster *roster, size_t *count);
