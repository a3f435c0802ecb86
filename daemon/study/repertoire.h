/* The parts of a report that come from a dictionary itself. */
#pragma once
#include "daemon/study/imitation.h"
#include "daemon/study/study.h"

/* For each dictionary in the selection: adds its types, its gallery and a bout to the list, fills
 * the tables fit_by_size and tsne, and compares it with `other`, which may be NULL. Failures stick
 * to the database. */
void repertoire_describe(struct study *study, const struct other_dictionary *other, cJSON *list);
