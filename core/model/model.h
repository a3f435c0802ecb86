/* A detector that has been trained on one rig. It never changes once made. */
#pragma once
#include "core/model/decoder.h"
#include "core/model/network.h"

struct model {
    struct network network;
    struct decoding decoding;
};

enum {
    MAX_MODEL_GAP_STEPS = 15,
};
