/* Sets how similar a call must be to its prototype. Live calls are compared with prototypes and not
 * with each other, so tau does not apply to them. The limits make the given share of the training
 * calls outliers. */
#pragma once
#include "core/dictionary/dictionary.h"
#include "core/dictionary/pieces.h"

/* The dictionary has a prototype for each piece. */
void outlier_limits_set(struct dictionary *dictionary, const struct features *calls,
                        const struct pieces *pieces, double share);
