/* What t-SNE minimises, by which the tests judge a layout. */
#pragma once
#include "core/map/tsne.h"

#include <math.h>

/* The symmetrised probability p_ij, summed over all of the pair's links. */
static inline double pair_probability(const struct links *links, size_t a, size_t b)
{
    double sum = 0;
    for (size_t i = links->starts[a]; i < links->starts[a + 1]; i++)
        sum += links->items[i].to == b ? links->items[i].probability : 0;
    for (size_t i = links->starts[b]; i < links->starts[b + 1]; i++)
        sum += links->items[i].to == a ? links->items[i].probability : 0;
    return sum / 2;
}

static inline double student_t_kernel(place a, place b)
{
    double squared = 0;
    for (int axis = 0; axis < 3; axis++)
        squared += ((double)a[axis] - b[axis]) * ((double)a[axis] - b[axis]);
    return 1 / (1 + squared);
}

/* The KL divergence. Exact, and quadratic in the number of points. */
static inline double tsne_divergence(const struct links *links, const place *places)
{
    double total = 0;
    for (size_t a = 0; a < links->n_points; a++)
        for (size_t b = 0; b < a; b++)
            total += 2 * student_t_kernel(places[a], places[b]);
    double divergence = 0;
    for (size_t point = 0; point < links->n_points; point++)
        for (size_t i = links->starts[point]; i < links->starts[point + 1]; i++) {
            struct link link = links->items[i];
            double q = student_t_kernel(places[point], places[link.to]) / total;
            if (link.probability > 0)
                divergence += link.probability * log(pair_probability(links, point, link.to) / q);
        }
    return divergence;
}
