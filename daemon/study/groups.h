/* The order of a report's groups, their differences, and the wide table of their animals. */
#pragma once
#include "daemon/study/study.h"

/* After figures_compute. Makes the tables `groups`, `differences` and `wide_animals`. Fails if the
 * user's order names a group that there is not. */
bool groups_compare(struct study *study, struct error *error);
