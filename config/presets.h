/* The detector's settings for each kind of animal. A change to a preset's grid, window or hop
 * changes its patches, and needs a new GRID_VERSION. */
#pragma once
#include "core/spectrum/detector_config.h"

enum preset {
    PRESET_MOUSE,
    PRESET_MOUSE_PUP,
    PRESET_RAT,
    PRESET_FINCH,
    N_PRESETS,
};

/* Ends with NULL. */
extern const char *const preset_names[N_PRESETS + 1];
extern const struct detector_config preset_detectors[N_PRESETS];
