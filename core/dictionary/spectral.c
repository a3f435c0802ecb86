/* The eigenvectors come from Chebyshev-filtered subspace iteration. A disconnected graph has the
 * eigenvalue 1 several times over: a block method finds them all, where plain Lanczos would not. */
#include "core/dictionary/spectral.h"

#include "core/dictionary/kmeans.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"

#include <assert.h>
#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>

enum {
    SPARE_VECTORS = 12, /* the last vectors of a block converge slowly, and are not used */
    MAX_ROUNDS = 30,
    MAX_DEGREE = 40,
};
/* The most that one filter may amplify the leading vector over the last. With more, the last would
 * be lost in rounding. */
static const double max_filter_gain = 300;
static const float eigenvalue_tolerance = 1e-5F;
/* The filter's cutoff stays clear of -1 and 1, where its interval or its gain would vanish. */
static const double min_cutoff = -0.5;
static const double max_cutoff = 0.995;

/* Works on D^-1/2 A D^-1/2, which is symmetric and has the same eigenvalues. */
struct solver {
    const struct graph *graph;
    size_t width;
    float *scales;       /* D^-1/2 */
    float *block, *next; /* n rows of `width` */
    float *eigenvalues;  /* ascending */
};

/* next = factor * (matrix - shift) block + carry * next; then the two change places. */
VECTORISED static void multiply_block(struct solver *solver, float shift, float factor, float carry)
{
    const struct graph *graph = solver->graph;
    size_t width = solver->width;
    for (size_t node = 0; node < graph->n; node++) {
        float *restrict out = solver->next + node * width;
        const float *own = solver->block + node * width;
        for (size_t i = 0; i < width; i++)
            out[i] = carry * out[i] - factor * shift * own[i];
        for (size_t index = graph->starts[node]; index < graph->starts[node + 1]; index++) {
            struct edge edge = graph->edges[index];
            float weight = factor * edge.weight * solver->scales[node] * solver->scales[edge.to];
            const float *other = solver->block + edge.to * width;
            for (size_t i = 0; i < width; i++)
                out[i] += weight * other[i];
        }
    }
    float *product = solver->next;
    solver->next = solver->block;
    solver->block = product;
}

/* Damps the eigenvalues from -1 to `cutoff`. */
static void chebyshev_filter(struct solver *solver, float cutoff)
{
    float centre = (cutoff - 1) / 2;
    float radius = (cutoff + 1) / 2;
    double degree = clamp(acosh(max_filter_gain) / acosh((1.0 - centre) / radius), 1, MAX_DEGREE);
    multiply_block(solver, centre, 1 / radius, 0);
    for (int step = 1; step < (int)degree; step++)
        multiply_block(solver, centre, 2 / radius, -1);
}

/* Rayleigh-Ritz: turns the block into the best orthonormal eigenvectors within its span. */
static void rayleigh_ritz(struct solver *solver)
{
    int n = (int)solver->graph->n;
    int width = (int)solver->width;
    float *projected = NEW_ARRAY(float, solver->width * solver->width);
    LAPACKE_sgeqrf(LAPACK_ROW_MAJOR, n, width, solver->block, width, projected);
    LAPACKE_sorgqr(LAPACK_ROW_MAJOR, n, width, width, solver->block, width, projected);
    multiply_block(solver, 0, 1, 0);
    const float *basis = solver->next;
    cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, width, width, n, 1, basis, width,
                solver->block, width, 0, projected, width);
    LAPACKE_ssyev(LAPACK_ROW_MAJOR, 'V', 'U', width, projected, width, solver->eigenvalues);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, width, width, 1, basis, width,
                projected, width, 0, solver->block, width);
    free(projected);
}

static void solve(struct solver *solver, size_t k)
{
    struct random random = {1};
    for (size_t i = 0; i < solver->graph->n * solver->width; i++)
        solver->block[i] = (float)random_between(&random, -1, 1);
    rayleigh_ritz(solver);
    const float *last_wanted = &solver->eigenvalues[solver->width - k];
    for (int round = 0; round < MAX_ROUNDS && solver->width < solver->graph->n; round++) {
        float before = *last_wanted;
        chebyshev_filter(solver, (float)clamp(solver->eigenvalues[0], min_cutoff, max_cutoff));
        rayleigh_ritz(solver);
        if (*last_wanted - before < eigenvalue_tolerance)
            return;
    }
}

float *spectral_embed(const struct graph *graph, size_t k, float *eigenvalues)
{
    assert(k > 0 && k <= graph->n);
    size_t n = graph->n;
    size_t width = size_min(k + SPARE_VECTORS, n);
    struct solver solver = {.graph = graph,
                            .width = width,
                            .scales = NEW_ARRAY(float, n),
                            .block = NEW_ARRAY(float, n *width),
                            .next = NEW_ARRAY(float, n *width),
                            .eigenvalues = NEW_ARRAY(float, width)};
    for (size_t node = 0; node < n; node++) {
        float degree = graph_degree(graph, node);
        solver.scales[node] = degree > 0 ? 1 / sqrtf(degree) : 0;
    }
    solve(&solver, k);

    float *rows = NEW_ARRAY(float, n *k);
    for (size_t rank = 0; rank < k; rank++) {
        eigenvalues[rank] = solver.eigenvalues[width - 1 - rank];
        for (size_t node = 0; node < n; node++)
            rows[node * k + rank] =
                solver.scales[node] * solver.block[node * width + width - 1 - rank];
    }
    free(solver.scales);
    free(solver.block);
    free(solver.next);
    free(solver.eigenvalues);
    return rows;
}

void spectral_cluster(const struct graph *graph, size_t k, int *groups)
{
    float *eigenvalues = NEW_ARRAY(float, k);
    float *rows = spectral_embed(graph, k, eigenvalues);
    /* Rows are normalised, or a few weakly linked calls would lie far out and take a group of their
     * own. */
    for (size_t node = 0; node < graph->n; node++)
        vector_normalise(rows + node * k, k);
    kmeans((struct points){rows, graph->n, k}, k, USUAL_KMEANS_RUNS, groups);
    free(rows);
    free(eigenvalues);
}
