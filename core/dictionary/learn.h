/* Learns the next version of a dictionary. */
#pragma once
#include "core/dictionary/cluster.h"
#include "core/dictionary/training_set.h"

struct learning {
    enum shaping shaping;
    struct clustering_settings clustering;
    /* Finds the types without regard to the previous version, which then only lends its labels. */
    bool afresh;
};

/* The sample has at least one call, all of one grid version; its labels are brought up to date.
 * `previous` is NULL for the first version. The caller releases the result. */
struct dictionary *dictionary_learn(const char *id, const struct dictionary *previous,
                                    struct training_set *training_set,
                                    const struct learning *learning);
