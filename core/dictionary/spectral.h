/* Spectral clustering with the random-walk Laplacian (Shi and Malik, 2000; see von Luxburg, "A
 * tutorial on spectral clustering", 2007). */
#pragma once
#include "core/dictionary/graph.h"

/* The k <= n leading eigenvectors of D^-1 A, as n rows of k values that the caller frees. Writes
 * their eigenvalues, largest first. */
float *spectral_embed(const struct graph *graph, size_t k, float *eigenvalues);

/* Puts each node in one of k <= n groups. */
void spectral_cluster(const struct graph *graph, size_t k, int *groups);
