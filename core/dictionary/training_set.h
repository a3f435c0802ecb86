/* The bounded set of calls that a dictionary is learned from: the most recent ones, and enough of
 * every known type that a type is not forgotten while it goes unused. Song changes with age, so for
 * that half of the set is drawn from the whole past. */
#pragma once
#include "core/dictionary/dictionary.h"

struct training_call {
    uint64_t id;
    struct type_match match; /* of the newest dictionary */
    struct patch patch;
    double time_s; /* 0 if it is not known */
    double age_s;  /* puts calls in the order of time, on any scale; 0 if they have none */
};

/* Starts as all zeros. Oldest first. */
struct training_set {
    struct training_call **calls;
    size_t n, capacity;
};

/* Takes over the call, which was allocated. */
void training_set_add(struct training_set *training_set, struct training_call *call);
/* Drops the calls beyond `max_calls`, sparing a few of each label. The oldest go, unless the set
 * keeps its past. */
void training_set_trim(struct training_set *training_set, size_t max_calls, bool keeps_past);
void training_set_free(struct training_set *training_set);

struct features training_set_features(const struct training_set *training_set,
                                      enum shaping shaping);
