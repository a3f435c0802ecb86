/* The parts of a report that come from a dictionary itself. */
#pragma once
#include "daemon/study/imitation.h"
#include "daemon/study/study.h"

/* Adds each dictionary of the chosen calls to the list, with its types, its gallery and a bout.
 * Fills temp.fit_by_size and temp.tsne, and matches the types with those of `tutor`, unless that is
 * NULL. */
void repertoire_describe(struct study *study, const struct tutor_dictionary *tutor, cJSON *list);
