/* Classifies a whistle's shape from its contour, by the rules in docs/reference/measures.md. */
#pragma once
#include "core/measure/contour.h"
#include "core/measure/measures.h"

/* `measures` must already have its values and its jump_class. */
enum call_shape call_shape_of(const struct detector_config *config, const struct contour *contour,
                              double hop_ms, const struct measures *measures);

/* `measures` must be those of a rat's call, with its shape. */
enum rat_class rat_class_of(const struct measures *measures);
