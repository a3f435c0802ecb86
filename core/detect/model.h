/* A detector that has been trained on one rig. It never changes once made. */
#pragma once
#include "core/detect/decoder.h"
#include "core/detect/network.h"
#include "core/detect/released/perceptron.h"

enum {
    MAX_MODEL_GAP_MS = 30,
    /* A call may end this far behind the latest column, if a model or the network finds it. */
    MAX_LAG_MS = 100,
};

struct model {
    enum model_kind {
        MODEL_DEFAULT, /* The default detector did as well, and the model has only types. */
        MODEL_NETWORK,
        MODEL_PERCEPTRON, /* It is from a file of format 1. */
    } kind;
    struct decoding decoding;
    union {
        struct network network;
        struct perceptron perceptron;
    };
};

/* These find birdsong unless a model is given. `./run network` remakes the weights. */
extern const struct network built_in_network;
struct decoding built_in_decoding(const struct detector_config *config);
