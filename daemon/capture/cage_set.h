/* The live cages and the threads that feed them. */
#pragma once
#include "daemon/engine/engine.h"
#include "proto/cage_report.h"

struct cage_set;

struct cage_set *cage_set_create(struct engine *engine);
/* Stops every cage. Accepts NULL. */
void cage_set_destroy(struct cage_set *set);

/* Makes the cages those of the configuration, leaving alone the ones that are unchanged. It waits
 * for threads and the disk, and only one thread may be in it. A cage that cannot be opened is left
 * out and reported, and the rest go on. */
bool cage_set_apply(struct cage_set *set, const struct config *config, struct error *error);

/* Any thread. Does nothing if there is no such cage. */
void cage_set_watch(struct cage_set *set, const char *cage, bool wants_spectrum,
                    bool wants_sounding);

/* For the loop's thread; it never waits for long. A cage that is otherwise well shows a fault of
 * the disk. While cage_set_apply runs, a cage that has only been changed may be absent. */
void cage_set_add_reports(struct cage_set *set, struct cage_reports *reports);
