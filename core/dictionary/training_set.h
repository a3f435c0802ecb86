/* The bounded set of calls that a dictionary is learned from: the most recent ones, and enough of
 * every known type that a type is not forgotten while it goes unused. */
#pragma once
#include "core/dictionary/dictionary.h"

struct training_call {
    uint64_t id;
    struct type_match match; /* of the newest dictionary */
    struct patch patch;
};

/* Starts as all zeros. Oldest first. */
struct training_set {
    struct training_call **calls;
    size_t n, capacity;
};

/* Takes over the call, which was allocated. */
void training_set_add(struct training_set *training_set, struct training_call *call);
/* Drops the oldest calls beyond `max_calls`, sparing the last few of each label. */
void training_set_trim(struct training_set *training_set, size_t max_calls);
void training_set_free(struct training_set *training_set);

struct features training_set_features(const struct training_set *training_set,
                                      enum shaping shaping);
