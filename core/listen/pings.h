/* Recognises the pings of motion sensors and the like: short, flat, identical sounds on a fixed
 * beat. One ping alone cannot be told from a call. Initialise struct pings to all zeros. */
#pragma once
#include "core/measure/call.h"

enum {
    MAX_REMEMBERED_PINGS = 12,
};

struct ping {
    uint64_t onset_frame;
    double duration_ms, pitch_hz, level_db;
};

struct pings {
    struct ping flat[MAX_REMEMBERED_PINGS]; /* the latest flat calls, oldest first */
    size_t n_flat;
};

struct beat {
    double period_ms, pitch_hz, power;
    uint64_t earlier_frames[MAX_REMEMBERED_PINGS]; /* the onsets of the pings before this one */
    size_t n_earlier;
};

/* Takes each call. Returns true and sets *beat if the call is a ping that confirms a beat. */
bool pings_add(struct pings *pings, const struct squeak_call *call, uint32_t rate_hz,
               struct beat *beat);
