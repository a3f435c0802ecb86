/* Makes a dictionary from calls whose types are given. Each type gets a few prototypes by k-means,
 * which learning vector quantisation then moves to where they best tell the types apart. */
#pragma once
#include "core/dictionary/training_set.h"

/* Each call's match has its label, from 1 to n_types, and there is at least one call. The caller
 * gives the result an id, and releases it. */
struct dictionary *dictionary_teach(const struct training_set *calls, int n_types,
                                    enum shaping shaping);

/* The share of calls that get their own label from a dictionary taught without their part of the
 * calls, of n_folds. There are at least as many calls. */
double teaching_validate(const struct training_set *calls, int n_types, enum shaping shaping,
                         size_t n_folds);
