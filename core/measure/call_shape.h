/* Tells a whistle's shape from its contour. */
#pragma once
#include "core/measure/contour.h"
#include "core/measure/measures.h"

/* The measures have their values and their jump class. */
enum call_shape call_shape_of(const struct detector_config *config, const struct contour *contour,
                              double hop_ms, const struct measures *measures);
