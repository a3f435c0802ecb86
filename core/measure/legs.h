/* Divides a contour into legs: rises and falls, each from one turn of the pitch to the next. A turn
 * counts only once the pitch has moved back by more than a limit (the zigzag filter). */
#pragma once
#include "core/measure/jumps.h"

struct legs {
    size_t n;
    bool first_rises;
    size_t most_quick; /* the longest run of legs that each last at most max_quick_columns */
};

struct legs legs_find(const struct note_point *points, size_t n, double change_hz,
                      double max_quick_columns);

/* Smooths the pitches in place by a running median, so that a few stray points make no turn. */
void legs_smooth(struct note_point *points, size_t n, size_t width);
