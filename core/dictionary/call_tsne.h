/* A t-SNE of whole calls with their subspace similarity as the affinity, as Wang et al. (ICASSP
 * 2020) show a clustering. */
#pragma once
#include "core/dictionary/graph.h"
#include "core/map/place.h"

/* A 2-D position for each node. The caller frees the array. */
place *call_tsne(const struct graph *graph);
