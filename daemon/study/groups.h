/* The order of a report's groups, and their differences. */
#pragma once
#include "daemon/study/study.h"

/* Makes temp.groups. Fails if the user's order names a group that does not exist. */
bool groups_put_in_order(const struct study *study, struct error *error);

/* Fills temp.differences from temp.profile, and warns of comparisons that may mislead. */
void groups_compare(struct study *study);
