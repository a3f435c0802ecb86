/* Tells the likely type of a call from its start.
 *
 * The method is multinomial logistic regression, in which each step of the start adds to every
 * type's score. A start that is unlike the usual one of its best type lowers the confidence, since
 * a regression would otherwise give any knock some type. Nothing but the sound itself is used, so
 * the answer does not depend on the order of syllables. Early types never change once made. */
#pragma once
#include "core/dictionary/training_set.h"
#include "core/measure/call_start.h"

enum {
    ZERO_WEIGHT_LEVEL = 128,
};

/* Bytes are used so that early types which were read from a file decide exactly as these did. */
struct early_type {
    int label;
    uint8_t weights[START_STEPS][GRID_ROWS]; /* Each is a level, in units of weight_step. */
    float biases[START_STEPS];
    uint8_t usual[START_STEPS][GRID_ROWS]; /* This is the mean start, in half decibels. */
    float max_distances[START_STEPS];      /* Nearly all its calls are this near to that so far. */
};

struct early_types {
    float weight_step;
    size_t n;
    struct early_type types[];
};

/* The caller frees the result. */
struct early_types *early_types_create(size_t n);
size_t early_types_bytes(size_t n);

/* Writes the probability of each of the types. They add up to less than 1 for an unusual start. */
void early_types_judge(const struct early_types *early, const struct squeak_start *start,
                       float *probabilities);

/* Writes for each step of the start its distance so far from the type's usual one. That is 1 less
 * their correlation, and so does not depend on how loud the call is. */
void early_type_distances(const struct early_type *type, const struct squeak_start *start,
                          float distances[START_STEPS]);

/* Turns scores into probabilities, in place. */
void softmax(float *scores, size_t count);

/* Learns from the calls that have a label and are no outliers. Returns NULL if there are too few.
 */
struct early_types *early_types_learn(const struct training_set *calls);
