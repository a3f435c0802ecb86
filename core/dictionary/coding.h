/* Sparse self-expression, the first step of sparse subspace clustering (Elhamifar and Vidal, CVPR
 * 2009): each call is written as a combination of a few others. Needs only their Gram matrix. */
#pragma once
#include "core/dictionary/gram.h"

#include <stdint.h>

enum {
    CODE_MAX_TERMS = 96,
};

struct code {
    size_t n_terms;
    uint32_t calls[CODE_MAX_TERMS];
    float weights[CODE_MAX_TERMS];
};

/* Minimises 1/2 |s - Sy|^2 + lambda |y|_1 with y[call] = 0, to within LASSO_TOLERANCE in the
 * optimality conditions, unless that takes more than CODE_MAX_TERMS.
 * It starts from the code given, which may have no terms. `scratch` holds gram->n values. */
#define LASSO_TOLERANCE 1e-3F
void code_by_lasso(const struct gram *gram, size_t call, float lambda, float *scratch,
                   struct code *code);

/* Orthogonal matching pursuit, with at most n_terms. */
void code_by_pursuit(const struct gram *gram, size_t call, size_t n_terms, float *scratch,
                     struct code *code);
