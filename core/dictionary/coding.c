/* The LASSO is solved on a working set: add the calls that most violate the optimality conditions,
 * run coordinate descent on the set, and repeat until no call violates them. Descent over all calls
 * would spend nearly all its time on weights that stay zero. */
#include "core/dictionary/coding.h"

#include "core/numbers.h"

#include <assert.h>
#include <lapacke.h>
#include <stdbool.h>

enum {
    ADDED_PER_ROUND = 32,
    ROWS_PER_PASS = 4, /* rows come from memory faster side by side */
    MAX_ROUNDS = 50,
    MAX_SWEEPS = 2000,
};

/* The absolute correlation of each call with the code's residual; 0 for the call and its terms. */
VECTORISED static void correlate_residual(const struct gram *gram, size_t call,
                                          const struct code *code, float *correlation)
{
    size_t n = gram->n;
    const float *so_far = gram_row(gram, call);
    for (size_t first = 0; first < code->n_terms; first += ROWS_PER_PASS, so_far = correlation) {
        const float *rows[ROWS_PER_PASS];
        float weights[ROWS_PER_PASS];
        for (size_t i = 0; i < ROWS_PER_PASS; i++) {
            rows[i] = gram_row(gram, code->calls[size_min(first + i, code->n_terms - 1)]);
            weights[i] = first + i < code->n_terms ? code->weights[first + i] : 0;
        }
#pragma omp simd
        for (size_t other = 0; other < n; other++) {
            float left = so_far[other];
            for (size_t i = 0; i < ROWS_PER_PASS; i++)
                left -= weights[i] * rows[i][other];
            correlation[other] = left;
        }
    }
#pragma omp simd
    for (size_t other = 0; other < n; other++)
        correlation[other] = fabsf(so_far[other]);
    for (size_t term = 0; term < code->n_terms; term++)
        correlation[code->calls[term]] = 0;
    correlation[call] = 0;
}

/* Appends, with weight 0, the calls of highest correlation above `min`. Returns how many. */
static size_t grow_working_set(struct code *code, const float *correlation, size_t n, float min)
{
    uint32_t *added = code->calls + code->n_terms;
    size_t room = size_min(ADDED_PER_ROUND, CODE_MAX_TERMS - code->n_terms);
    size_t n_added = 0;
    for (size_t other = 0; room && (other = vector_next_above(correlation, other, n, min)) < n;
         other++) {
        size_t place = n_added < room ? n_added++ : room - 1;
        for (; place && correlation[added[place - 1]] < correlation[other]; place--)
            added[place] = added[place - 1];
        added[place] = (uint32_t)other;
        if (n_added == room)
            min = correlation[added[room - 1]];
    }
    memset(code->weights + code->n_terms, 0, n_added * sizeof(float));
    code->n_terms += n_added;
    return n_added;
}

/* Cyclic coordinate descent with soft thresholding, on the code's own terms. */
VECTORISED static void coordinate_descent(const struct gram *gram, size_t call, float lambda,
                                          struct code *code)
{
    size_t n = code->n_terms;
    float sub_gram[CODE_MAX_TERMS][CODE_MAX_TERMS];
    float residual[CODE_MAX_TERMS];
    for (size_t i = 0; i < n; i++) {
        const float *row = gram_row(gram, code->calls[i]);
        for (size_t j = 0; j <= i; j++)
            sub_gram[i][j] = sub_gram[j][i] = row[code->calls[j]];
    }
    for (size_t i = 0; i < n; i++)
        residual[i] =
            gram_row(gram, call)[code->calls[i]] - vector_dot(sub_gram[i], code->weights, n);

    for (int sweep = 0; sweep < MAX_SWEEPS; sweep++) {
        float total_change = 0;
        for (size_t i = 0; i < n; i++) {
            float unpenalised = residual[i] + sub_gram[i][i] * code->weights[i];
            float weight =
                copysignf(larger(fabsf(unpenalised) - lambda, 0), unpenalised) / sub_gram[i][i];
            float change = weight - code->weights[i];
            if (change == 0)
                continue;
            code->weights[i] = weight;
            total_change += fabsf(change);
            for (size_t j = 0; j < n; j++)
                residual[j] -= change * sub_gram[i][j];
        }
        if (total_change < LASSO_TOLERANCE)
            return;
    }
}

static void drop_zero_terms(struct code *code)
{
    size_t n_kept = 0;
    for (size_t term = 0; term < code->n_terms; term++)
        if (code->weights[term] != 0) {
            code->calls[n_kept] = code->calls[term];
            code->weights[n_kept++] = code->weights[term];
        }
    code->n_terms = n_kept;
}

void code_by_lasso(const struct gram *gram, size_t call, float lambda, float *scratch,
                   struct code *code)
{
    assert(call < gram->n);
    coordinate_descent(gram, call, lambda, code);
    drop_zero_terms(code);
    for (int round = 0; round < MAX_ROUNDS; round++) {
        correlate_residual(gram, call, code, scratch);
        if (!grow_working_set(code, scratch, gram->n, lambda + LASSO_TOLERANCE))
            return;
        coordinate_descent(gram, call, lambda, code);
        drop_zero_terms(code);
    }
}

/* Returns false, leaving the weights alone, if the terms are linearly dependent. */
static bool fit_least_squares(const struct gram *gram, size_t call, struct code *code)
{
    size_t n = code->n_terms;
    double sub_gram[CODE_MAX_TERMS * CODE_MAX_TERMS];
    double weights[CODE_MAX_TERMS];
    for (size_t i = 0; i < n; i++) {
        const float *row = gram_row(gram, code->calls[i]);
        weights[i] = row[call];
        for (size_t j = 0; j < n; j++)
            sub_gram[i * n + j] = row[code->calls[j]];
    }
    if (LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', (int)n, 1, sub_gram, (int)n, weights, (int)n))
        return false;
    for (size_t i = 0; i < n; i++)
        code->weights[i] = (float)weights[i];
    return true;
}

void code_by_pursuit(const struct gram *gram, size_t call, size_t n_terms, float *scratch,
                     struct code *code)
{
    assert(call < gram->n);
    code->n_terms = 0;
    while (code->n_terms < size_min(n_terms, CODE_MAX_TERMS)) {
        correlate_residual(gram, call, code, scratch);
        size_t best = vector_peak(scratch, gram->n);
        if (scratch[best] < LASSO_TOLERANCE)
            return;
        code->calls[code->n_terms++] = (uint32_t)best;
        if (!fit_least_squares(gram, call, code)) {
            code->n_terms--;
            return;
        }
    }
}
