/* Fits the network to examples: minibatch gradient descent on the cross-entropy of both outputs, by
 * Adam with decoupled weight decay. The same examples give the same weights on one kind of
 * processor. */
#pragma once
#include "core/detect/example.h"
#include "core/detect/network.h"
#include "core/random.h"

struct fitting_plan {
    size_t n_batches, batch_examples;
    float peak_rate, weight_decay;
    void (*draw)(void *user, struct example *example);
    void *user;
};

/* Draws the weights that a fit from nothing starts with. */
void network_randomise(struct network *network, struct random *random);

/* Goes on from the weights that the network has. */
void network_fit(struct network *network, const struct fitting_plan *plan);

/* Adds the gradient of the example's loss to *gradient, and returns that loss. Both activations
 * must have room for EXAMPLE_STEPS, and `errors` is scratch. */
double network_differentiate(const struct network *network, const struct example *example,
                             struct activations *activations, struct activations *errors,
                             struct network *gradient);
