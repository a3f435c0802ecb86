#include "core/dictionary/call_tsne.h"

#include "core/dictionary/inliers.h"
#include "core/dictionary/spectral.h"
#include "core/map/tsne.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

/* A 2-D position for each node. The caller frees the array. */
static place *call_tsne(const struct graph *graph)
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

static struct graph graph_by_method(struct gram *gram, const struct inliers *inliers,
                                    const struct clustering_settings *settings)
{
    enum coder coder = settings->method == METHOD_LASSO     ? CODER_LASSO
                       : settings->method == METHOD_PURSUIT ? CODER_PURSUIT
                                                            : CODER_COSINE;
    gram_keep(gram, inliers->calls, inliers->n);
    return graph_of(gram, coder, (float)settings->lambda);
}

/* Joins each node to its nearest in the embedding that spectral_cluster divides into types. */
static void replace_by_embedding(struct graph *graph, size_t n_dimensions)
{
    float *eigenvalues = NEW_ARRAY(float, n_dimensions);
    float *rows = spectral_embed(graph, n_dimensions, eigenvalues);
    for (size_t node = 0; node < graph->n; node++)
        vector_normalise(rows + node * n_dimensions, n_dimensions);
    struct gram gram = gram_of(rows, graph->n, n_dimensions);
    graph_free(graph);
    *graph = graph_of(&gram, CODER_COSINE, 0);
    gram_free(&gram);
    free(rows);
    free(eigenvalues);
}

void call_tsne_lay_out(const struct features *features, const struct clustering_settings *settings,
                       call_place_fn *visit, void *user)
{
    if (!features->n)
        return;
    struct gram gram = features_gram(features);
    struct inliers inliers =
        inliers_find(features, &gram, settings->tau > 0 ? settings->tau : TAU_OF_NO_OUTLIERS);
    struct graph graph = graph_by_method(&gram, &inliers, settings);
    gram_free(&gram);
    /* In one dimension all calls are at one point, and in as many as there are calls none is near
     * another. */
    if (settings->size > 1 && settings->size < graph.n)
        replace_by_embedding(&graph, settings->size);
    place *places = call_tsne(&graph);
    for (size_t call = 0; call < features->n; call++)
        if (inliers.nodes[call] >= 0)
            visit(user, call, places[inliers.nodes[call]]);
    free(places);
    graph_free(&graph);
    inliers_free(&inliers);
}
