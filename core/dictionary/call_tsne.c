#include "core/dictionary/call_tsne.h"

#include "core/map/tsne.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

place *call_tsne(const struct graph *graph)
{
    struct links links = {.n_points = graph->n,
                          .starts = graph->starts,
                          .items = NEW_ARRAY(struct link, graph->starts[graph->n])};
    for (size_t node = 0; node < graph->n; node++) {
        float scale = 1 / (larger(graph_degree(graph, node), 1e-9F) * (float)graph->n);
        for (size_t i = graph->starts[node]; i < graph->starts[node + 1]; i++)
            links.items[i] = (struct link){graph->edges[i].to, scale * graph->edges[i].weight};
    }
    place *places = NEW_ARRAY(place, graph->n);
    tsne_fit(&links, 2, places);
    free(links.items);
    return places;
}
