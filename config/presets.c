#include "config/presets.h"

#include <stddef.h>

const char *const preset_names[N_PRESETS + 1] = {"mouse", "mouse-pup", "rat", "finch", NULL};

#define WHISTLE                                                                                    \
    .kind = CALL_WHISTLE, .window_ms = 2.048, .hop_ms = 0.5, .tuning = &default_tuning,            \
    .shapes = {.short_ms = 10,                                                                     \
               .change_hz = 5000,                                                                  \
               .jump_hz = 8000,                                                                    \
               .rat_low_hz = 32e3,                                                                 \
               .trill_period_ms = 30}

const struct detector_config preset_detectors[N_PRESETS] = {
    [PRESET_MOUSE] = {WHISTLE, .low_hz = 30e3, .min_high_hz = 88e3, .min_duration_ms = 4,
                      .max_duration_ms = 500, .gap_ms = 16, .grid_low_hz = 30e3,
                      .grid_high_hz = 126e3},
    /* Pups' calls are longer, and reach both lower and higher. */
    [PRESET_MOUSE_PUP] = {WHISTLE, .low_hz = 25e3, .min_high_hz = 88e3, .min_duration_ms = 4,
                          .max_duration_ms = 600, .gap_ms = 16, .grid_low_hz = 25e3,
                          .grid_high_hz = 137e3},
    [PRESET_RAT] = {WHISTLE, .is_rat = true, .low_hz = 18e3, .min_high_hz = 80e3,
                    .min_duration_ms = 4, .max_duration_ms = 5500, .gap_ms = 16,
                    .grid_low_hz = 15e3, .grid_high_hz = 111e3},
    [PRESET_FINCH] = {.kind = CALL_SONG,
                      .window_ms = 5.8,
                      .hop_ms = 1,
                      .low_hz = 500,
                      .high_hz = 10e3,
                      .min_high_hz = 8e3,
                      .min_duration_ms = 8,
                      .max_duration_ms = 1000,
                      .gap_ms = 6,
                      .grid_low_hz = 500,
                      .grid_high_hz = 10e3},
};
