/* The bounded set of calls that a dictionary is learned from: the most recent ones, and enough of
 * every known type that a type is not forgotten while it goes unused. */
#pragma once
#include "core/dictionary/dictionary.h"

struct sampled_call {
    uint64_t id;
    struct verdict verdict; /* of the newest dictionary */
    struct patch patch;
};

/* Starts as all zeros. Oldest first. */
struct sample {
    struct sampled_call **calls;
    size_t n, capacity;
};

/* Takes over the call, which was allocated. */
void sample_add(struct sample *sample, struct sampled_call *call);
/* Drops the oldest calls beyond `most_calls`, sparing the last few of each label. */
void sample_trim(struct sample *sample, size_t most_calls);
void sample_free(struct sample *sample);

struct features sample_features(const struct sample *sample, enum shaping shaping);
