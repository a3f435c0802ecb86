/* The paper's picture of a clustering: a t-SNE of calls whose affinities are their subspace
 * similarities. */
#pragma once
#include "core/dictionary/graph.h"
#include "core/map/place.h"

/* A flat place for each node, which the caller frees. */
place *call_tsne(const struct graph *graph);
