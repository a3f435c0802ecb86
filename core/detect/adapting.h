/* Adapts the built-in network to parts of lessons. */
#pragma once
#include "core/detect/lesson.h"
#include "core/detect/network.h"

/* A known stretch of a lesson, with the true and the found calls that begin in it. */
struct lesson_part {
    const struct lesson *lesson;
    struct interval stretch;
    struct intervals calls, found; /* These point into the lesson's own. */
    size_t fold;
};

/* Overwrites *network with one that has learned from every part outside this fold. */
void network_adapt(struct network *network, enum call_kind kind, const struct lesson_part *parts,
                   size_t n_parts, size_t left_out_fold);
