/* The repulsive forces of t-SNE in time n log n, by the Barnes-Hut approximation (van der Maaten,
 * "Accelerating t-SNE using tree-based algorithms", 2014).
 *
 * Points are sorted into the leaves of a k-d tree. Each leaf lists its sources of force: the points
 * of near leaves one by one, and far branches as single masses. One vectorised loop then serves
 * both. */
#pragma once
#include "core/map/place.h"

#include <stddef.h>

struct repulsion;

/* A branch counts as one mass when its radius is less than `theta` times its distance. With 0 the
 * result is exact. */
struct repulsion *repulsion_create(size_t max_points, float theta);
void repulsion_destroy(struct repulsion *repulsion);

/* Builds the tree. It stays good enough while the points move a little. */
void repulsion_sort(struct repulsion *repulsion, const place *places, size_t n);

/* With w = 1 / (1 + |yi - yj|^2): writes the sum over j of w^2 (yi - yj) for each point, and
 * returns the sum of w over all ordered pairs. */
double repulsion_push(struct repulsion *repulsion, const place *places, place *forces);
