/* k-means by Lloyd's algorithm, with greedy k-means++ seeding (Arthur and Vassilvitskii, 2007). */
#pragma once
#include <stddef.h>

/* Puts each of n points in one of 0 < k <= n groups: the best of several runs, from a fixed random
 * seed. A group can be left empty if points coincide. */
void kmeans(const float *points, size_t n, size_t dimensions, size_t k, int *groups);
