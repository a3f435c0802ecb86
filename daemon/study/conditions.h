/* The conditions of --where. Some choose time by its keys, and the others choose calls. */
#pragma once
#include "daemon/study/study.h"

/* Makes temp.conditions, and the SQL function meets(value, operator, wanted). */
bool conditions_read(struct study *study, struct error *error);
/* Once temp.known_keys is there: takes the conditions on calls out of that table, and sets the
 * study's call_condition. A key of the user's comes before a column of the same name. */
bool conditions_take_out_calls(struct study *study, struct error *error);
