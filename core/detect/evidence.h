/* What one column says about a whistle. */
#pragma once
#include <stdbool.h>

struct evidence {
    bool heard;          /* enough to keep a candidate open */
    bool direct;         /* more than the echo of what came before; enough to begin a candidate */
    bool attack;         /* direct, and rising: after echo, it begins the next call */
    bool voiced;         /* enough to extend the call's offset */
    float power;         /* of the ridge */
    float snr;           /* of the ridge, as a ratio of powers */
    float covered_power; /* if nothing is heard: noise would hide a ridge below this power */
    float confidence;    /* a candidate is a call once its columns' values sum to 1 */
};
