/* Classifies a whistle by its pitch jumps, as Mouse Song Analyzer does. */
#pragma once
#include "core/signal/contour.h"

/* Writes "s" for no jump, or else "u" or "d" for each of the first `max_jumps`, and a NUL. */
void jumps_classify(const struct contour *contour, double hop_ms, char *name, size_t max_jumps);
