/* Trains a model, and finds by cross-validation how well it does on what it has not seen. */
#pragma once
#include "core/detect/lesson.h"
#include "core/detect/model.h"

enum {
    N_FOLDS = 4,
    MIN_TRAINING_CALLS = 20,
};

struct detection_score {
    double f1, strict_f1;
};

struct validation {
    struct detection_score model, by_default;
};

/* It is told each time that one of the N_FOLDS is done. It may be all zeros. */
struct fold_listener {
    void (*done)(void *user);
    void *user;
};

/* Trains *model on lessons that hold at least MIN_TRAINING_CALLS in all. For the returned scores
 * they are cut, in order, into N_FOLDS parts with equal numbers of calls, and each part is scored
 * with a network that was adapted to the others. The model keeps its network only if the mean of
 * F1 and strict F1 is at least that of the default detector. */
struct validation model_train(struct model *model, enum call_kind kind,
                              const struct lesson *lessons, size_t n_lessons,
                              struct fold_listener listener);
