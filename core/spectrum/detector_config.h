/* The detector's band, durations and analysis window. A preset fills this in, and settings may
 * change it. */
#pragma once
#include "core/error.h"
#include "core/spectrum/shape_rules.h"
#include "core/spectrum/tuning.h"

#include <stdint.h>

enum call_kind {
    CALL_WHISTLE, /* one narrow ridge at a time: rodent ultrasound */
    CALL_SONG,    /* any sound in the band: birds */
};

struct model;

struct detector_config {
    enum call_kind kind;
    double low_hz;
    double high_hz;     /* 0: up to what the sample rate allows */
    double min_high_hz; /* the rate must carry this frequency, unless the user sets high_hz */
    double min_duration_ms;
    double max_duration_ms; /* a steady sound that lasts longer is background */
    double gap_ms;          /* a longer silence ends a call */
    double threshold_db;    /* added to the detector's thresholds */
    double window_ms;
    double hop_ms;
    /* The rows of patches and slices span these, whatever the band and the rate. */
    double grid_low_hz;
    double grid_high_hz;
    bool is_rat; /* rats' calls are sorted into other shapes than those of mice */
    struct shape_rules shapes;
    const struct tuning *tuning; /* NULL for song */
    const struct model *model;   /* borrowed; NULL for the default detector alone */
};

/* The top of the band at this rate. */
double detector_high_hz(const struct detector_config *config, uint32_t rate_hz);

/* Fails, naming the band and the rate, unless audio at this rate can carry the band. */
bool detector_fits_rate(const struct detector_config *config, uint32_t rate_hz,
                        struct error *error);
