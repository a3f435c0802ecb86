/* The classes by which papers sort rodents' calls, and their limits. docs/reference/measures.md has
 * the rules. */
#pragma once

enum call_shape {
    SHAPE_NONE, /* song, and calls that were stored before shapes were classified */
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
    /* A rat's call has one of the following shapes, or SHAPE_FLAT. */
    SHAPE_22_KHZ,
    SHAPE_STEP,
    SHAPE_TRILL,
    SHAPE_MODULATED,
    N_CALL_SHAPES,
};
/* The name of each shape, which is "" for SHAPE_NONE. The array ends with NULL. */
extern const char *const call_shape_names[N_CALL_SHAPES + 1];

/* Papers on rats first sort calls into these. */
enum rat_class {
    RAT_NONE,
    RAT_22_KHZ_LONG,
    RAT_22_KHZ_SHORT,
    RAT_50_KHZ,
    N_RAT_CLASSES,
};
/* The name of each class, which is "" for RAT_NONE. The array ends with NULL. */
extern const char *const rat_class_names[N_RAT_CLASSES + 1];

struct shape_rules {
    double short_ms;
    double change_hz; /* the change of pitch that counts as a rise or a fall */
    double jump_hz;
    double rat_low_hz; /* a rat's call with a lower median pitch is SHAPE_22_KHZ */
    double trill_period_ms;
};
