/* The parts of a report that come from a dictionary itself. */
#pragma once
#include "daemon/study/study.h"
#include "proto/dictionary_file.h"

/* For each dictionary in the selection: adds its types, gallery and t-SNE to the list, and fills
 * the tables fit_by_size and best_matches. `other` may be NULL. Failures stick to the database. */
void repertoire_describe(struct study *study, const struct dictionary_file *other, cJSON *list);
