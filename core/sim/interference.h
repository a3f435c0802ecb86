/* What equipment adds to a simulated cage. The seed sets its pitch, level and pace. */
#pragma once
#include "core/random.h"

enum interference_kind {
    INTERFERENCE_NONE,
    INTERFERENCE_TONE,
    INTERFERENCE_WANDER,  /* a tone whose pitch swings by up to 2 kHz */
    INTERFERENCE_FLICKER, /* a band of noise, up to 1 kHz wide */
    INTERFERENCE_PINGS,
    INTERFERENCE_NOISE, /* loud and broad, for the last 3 of every 10 seconds */
};

struct interference {
    enum interference_kind kind;
    uint32_t rate_hz;
    struct random random;
    double pitch_hz, amplitude;
    double swing_hz, period_s, ping_s;
    double phase, in_phase, quadrature;
};

struct interference interference_start(enum interference_kind kind, uint32_t rate_hz,
                                       uint64_t seed);

/* Adds it to consecutive blocks. */
void interference_mix(struct interference *interference, uint64_t first_frame, float *block,
                      size_t n_frames);
