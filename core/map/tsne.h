/* The t-SNE objective (van der Maaten and Hinton, 2008), and its gradient descent with momentum. */
#pragma once
#include "core/map/place.h"
#include "core/map/repulsion.h"

#include <stdbool.h>
#include <stdint.h>

struct link {
    uint32_t to;
    float probability;
};

/* The links of point i are those from starts[i] up to starts[i + 1]. Each stands for both
 * directions, a pair may occur twice, and all probabilities add up to 1. */
struct links {
    size_t n_points;
    size_t *starts;
    struct link *items;
};

struct descent {
    int n_iterations;
    float exaggeration; /* of the attraction; 1 for the true objective */
    float rate;         /* the learning rate, as a share of the number of points */
    float momentum;
    float gravity; /* a pull to the origin, without which separate clusters drift ever further */
    /* A spring ties each point that `follows` to the one before it. The pull of t-SNE fades with
     * distance, so without that a trajectory that has once broken would never mend. It is slack
     * while they are close. The tension is relative to the pull of all a point's links at close
     * range, which is 4. */
    const bool *follows; /* may be NULL */
    float tension;
};

/* The gradient of the KL divergence, with the attraction exaggerated. Call repulsion_sort first. */
void tsne_gradient(const struct links *links, struct repulsion *repulsion, const place *places,
                   float exaggeration, place *gradient);

void tsne_descend(const struct links *links, struct repulsion *repulsion, struct descent descent,
                  place *places, place *velocities);

/* From a random start, with early exaggeration. */
void tsne_fit(const struct links *links, int dimensions, place *places);
