/* The classes by which papers sort rodents' calls, and their limits. docs/measures.md has the
 * rules. */
#pragma once
#include <stdbool.h>

enum call_shape {
    SHAPE_NONE, /* song, and calls from before shapes were told */
    SHAPE_SHORT,
    SHAPE_FLAT,
    SHAPE_UP,
    SHAPE_DOWN,
    SHAPE_CHEVRON,
    SHAPE_REVERSE_CHEVRON,
    SHAPE_COMPLEX,
    SHAPE_STEP_UP,
    SHAPE_STEP_DOWN,
    SHAPE_TWO_STEPS,
    SHAPE_MULTI_STEPS,
    /* Rats have these, and flat. */
    SHAPE_22_KHZ,
    SHAPE_STEP,
    SHAPE_TRILL,
    SHAPE_MODULATED,
    N_CALL_SHAPES,
};
/* Empty for none. Ends with NULL. */
extern const char *const call_shape_names[N_CALL_SHAPES + 1];

struct shape_rules {
    double short_ms;
    double change_hz; /* of pitch, that counts as a rise or a fall */
    double jump_hz;
    double rat_low_hz; /* below which a rat's call is of 22 kHz */
    double trill_period_ms;
};
