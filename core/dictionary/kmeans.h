#pragma once
#include <stddef.h>

/* Puts each of n points in one of k <= n groups: the best of several seeded runs of k-means++.
 * A group can be left empty if points coincide. */
void kmeans(const float *points, size_t n, size_t dimensions, size_t k, int *groups);
