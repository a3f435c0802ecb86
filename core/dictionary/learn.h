/* Learns the next version of a dictionary: clusters the training set (cluster.h), follows song
 * through time (development.h), takes the mean of each piece as a prototype (pieces.h), and carries
 * labels over from the previous version (lineage.h). */
#pragma once
#include "core/dictionary/cluster.h"
#include "core/dictionary/curation.h"
#include "core/dictionary/training_set.h"

struct learning {
    enum shaping shaping;
    struct clustering_settings clustering;
    /* Clusters without hysteresis. The previous version is then used only to carry labels over. */
    bool afresh;
    struct issued issued; /* by versions that are lost, if that is beyond the previous one */
    const struct curation *curation; /* says which types are held; may be NULL */
    struct memo *memo; /* of this dictionary's last learning, which saves time; may be NULL */
};

static inline bool learning_follows_development(const struct learning *learning)
{
    return learning->shaping == SHAPING_SONG && !learning->clustering.size;
}

/* The training set has at least one call, all of one grid version; their matches are updated.
 * `previous` is NULL for the first version. The caller releases the result. */
struct dictionary *dictionary_learn(const char *id, const struct dictionary *previous,
                                    struct training_set *training_set,
                                    const struct learning *learning);
