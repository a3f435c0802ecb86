#include "core/dictionary/graph.h"

#include "core/dictionary/coding.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    PURSUIT_TERMS = 10,
    COSINE_NEIGHBOURS = 10,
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

struct graph graph_of_codes(const struct graph *codes)
{
    size_t n = codes->n;
    struct graph graph = {.n = n,
                          .starts = NEW_ARRAY(size_t, n + 2),
                          .edges = NEW_ARRAY(struct edge, 2 * codes->starts[n])};
    /* A counting sort. Counts are kept two places ahead, so that filling leaves each start in its
     * own place. */
    for (size_t node = 0; node < n; node++)
        for (size_t i = codes->starts[node]; i < codes->starts[node + 1]; i++) {
            graph.starts[node + 2]++;
            graph.starts[codes->edges[i].to + 2]++;
        }
    for (size_t node = 2; node < n + 2; node++)
        graph.starts[node] += graph.starts[node - 1];
    for (uint32_t node = 0; node < n; node++)
        for (size_t i = codes->starts[node]; i < codes->starts[node + 1]; i++) {
            struct edge term = codes->edges[i];
            graph.edges[graph.starts[node + 1]++] = (struct edge){term.to, fabsf(term.weight)};
            graph.edges[graph.starts[term.to + 1]++] = (struct edge){node, fabsf(term.weight)};
        }
    return graph;
}

struct graph codes_of(const struct gram *gram, enum coder coder, float lambda,
                      const struct graph *guesses)
{
    float *scratch = NEW_ARRAY(float, gram->n);
    struct graph codes = {.n = gram->n, .starts = NEW_ARRAY(size_t, gram->n + 1)};
    size_t n_terms = 0;
    size_t capacity = 0;
    for (size_t call = 0; call < gram->n; call++) {
        struct code code = {0};
        for (; guesses && guesses->starts[call] + code.n_terms < guesses->starts[call + 1];
             code.n_terms++) {
            struct edge term = guesses->edges[guesses->starts[call] + code.n_terms];
            code.calls[code.n_terms] = term.to;
            code.weights[code.n_terms] = term.weight;
        }
        if (coder == CODER_LASSO)
            code_by_lasso(gram, call, lambda, scratch, &code);
        else if (coder == CODER_PURSUIT)
            code_by_pursuit(gram, call, PURSUIT_TERMS, scratch, &code);
        else
            code_by_cosine(gram, call, scratch, &code);
        RESERVE(codes.edges, capacity, n_terms + code.n_terms);
        for (size_t i = 0; i < code.n_terms; i++)
            codes.edges[n_terms++] = (struct edge){code.calls[i], code.weights[i]};
        codes.starts[call + 1] = n_terms;
    }
    free(scratch);
    return codes;
}

struct graph graph_of(const struct gram *gram, enum coder coder, float lambda)
{
    struct graph codes = codes_of(gram, coder, lambda, NULL);
    struct graph graph = graph_of_codes(&codes);
    graph_free(&codes);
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
