/* All that a model is to learn from: lessons, and the calls that have a type. */
#pragma once
#include "core/detect/lesson.h"
#include "core/dictionary/training_set.h"
#include "core/vocabulary.h"
#include "daemon/audio/track.h"
#include "proto/annotations.h"

enum {
    MAX_TYPED_CALLS = 5000, /* the first so many teach the types */
};

/* Starts as all zeros. */
struct training_data {
    struct lesson *lessons;
    size_t n_lessons, capacity;
    size_t n_calls;
    double known_s;
    struct vocabulary types;
    struct training_set typed_calls; /* each labelled with its type's index, plus 1 */
};

/* A stretch of a recording whose calls are all known. */
struct known_stretch {
    struct track *track;
    uint32_t rate_hz;
    struct interval interval;
    const struct annotation *calls; /* in order of onset; any beyond the stretch are passed over */
    size_t n_calls;
};

/* Fails for a rate that the band does not fit, a call that is too long, or too much in all. */
bool training_data_add(struct training_data *data, const struct detector_config *config,
                       const struct known_stretch *stretch, struct error *error);
void training_data_free(struct training_data *data);
