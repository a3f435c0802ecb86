/* A detector that has been trained on one rig. It never changes once made. */
#pragma once
#include "core/detect/decoder.h"
#include "core/detect/network.h"

struct model {
    struct network network;
    struct decoding decoding;
};

enum {
    MAX_MODEL_GAP_STEPS = 15,
};
