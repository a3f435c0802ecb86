/* The subspace similarity A = |Y| + |Y|^T of Wang et al. (ICASSP 2020), where Y holds the calls'
 * sparse codes. It is a symmetric matrix in compressed sparse rows. */
#pragma once
#include "core/dictionary/gram.h"

#include <stdint.h>

struct edge {
    uint32_t to;
    float weight;
};

/* The edges of node i are those from starts[i] up to starts[i + 1]. A pair may occur twice, and
 * its weights then add. */
struct graph {
    size_t n;
    size_t *starts;
    struct edge *edges;
};

enum coder {
    CODER_LASSO,
    CODER_PURSUIT,
    CODER_COSINE, /* no coding: each call is joined to its most similar, the paper's baseline */
};

struct graph graph_of(const struct gram *gram, enum coder coder, float lambda);
/* The same in two steps. In `codes`, each call has an edge to each of its terms, with that term's
 * sign. The LASSO starts from `guesses`, which may be NULL. */
struct graph codes_of(const struct gram *gram, enum coder coder, float lambda,
                      const struct graph *guesses);
struct graph graph_of_codes(const struct graph *codes);
void graph_free(struct graph *graph);

float graph_degree(const struct graph *graph, size_t node);
