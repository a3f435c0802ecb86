/* Fits a network to steps whose truth is known: minibatch gradient descent on the cross-entropy, by
 * Adam with decoupled weight decay, from a fixed random seed. */
#pragma once
#include "core/detect/network.h"

struct example {
    const struct cue_sums *step;
    bool is_in_call;
    bool is_hard; /* near a boundary, or where the default detector is wrong */
};

/* Overwrites *network. With no examples, the result repeats the default detector's verdict. */
void network_fit(struct network *network, const struct example *examples, size_t n);
