#include "core/dictionary/graph.h"

#include "core/dictionary/coding.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    PURSUIT_TERMS = 10,
    COSINE_NEIGHBOURS = 10,
};

struct term {
    uint32_t from;
    struct edge edge;
};

static void code_by_cosine(const struct gram *gram, size_t call, float *scratch, struct code *code)
{
    for (size_t other = 0; other < gram->n; other++)
        scratch[other] = other == call ? 0 : larger(gram_row(gram, call)[other], 0);
    for (code->n_terms = 0; code->n_terms < COSINE_NEIGHBOURS; code->n_terms++) {
        size_t best = vector_peak(scratch, gram->n);
        if (scratch[best] == 0)
            return;
        code->calls[code->n_terms] = (uint32_t)best;
        code->weights[code->n_terms] = scratch[best];
        scratch[best] = 0;
    }
}

static struct graph symmetrise(const struct term *terms, size_t n_terms, size_t n)
{
    struct graph graph = {
        .n = n, .starts = NEW_ARRAY(size_t, n + 2), .edges = NEW_ARRAY(struct edge, 2 * n_terms)};
    /* A counting sort. Counts are kept two places ahead, so that filling leaves each start in its
     * own place. */
    for (size_t i = 0; i < n_terms; i++) {
        graph.starts[terms[i].from + 2]++;
        graph.starts[terms[i].edge.to + 2]++;
    }
    for (size_t node = 2; node < n + 2; node++)
        graph.starts[node] += graph.starts[node - 1];
    for (const struct term *term = terms; term < terms + n_terms; term++) {
        graph.edges[graph.starts[term->from + 1]++] = term->edge;
        graph.edges[graph.starts[term->edge.to + 1]++] =
            (struct edge){term->from, term->edge.weight};
    }
    return graph;
}

struct graph graph_of(const struct gram *gram, enum coder coder, float lambda)
{
    float *scratch = NEW_ARRAY(float, gram->n);
    struct term *terms = NULL;
    size_t n_terms = 0;
    size_t capacity = 0;
    for (size_t call = 0; call < gram->n; call++) {
        struct code code;
        if (coder == CODER_LASSO)
            code_by_lasso(gram, call, lambda, scratch, &code);
        else if (coder == CODER_PURSUIT)
            code_by_pursuit(gram, call, PURSUIT_TERMS, scratch, &code);
        else
            code_by_cosine(gram, call, scratch, &code);
        RESERVE(terms, capacity, n_terms + code.n_terms);
        for (size_t i = 0; i < code.n_terms; i++)
            terms[n_terms++] =
                (struct term){(uint32_t)call, {code.calls[i], fabsf(code.weights[i])}};
    }
    struct graph graph = symmetrise(terms, n_terms, gram->n);
    free(terms);
    free(scratch);
    return graph;
}

void graph_free(struct graph *graph)
{
    free(graph->starts);
    free(graph->edges);
}

float graph_degree(const struct graph *graph, size_t node)
{
    float degree = 0;
    for (size_t i = graph->starts[node]; i < graph->starts[node + 1]; i++)
        degree += graph->edges[i].weight;
    return degree;
}
