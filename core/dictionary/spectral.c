/* The eigenvectors come from subspace iteration with a Chebyshev filter. It moves a whole block at
 * once, so the repeated eigenvalue 1 of a graph in several parts, which defeats Lanczos, is no
 * trouble. */
#include "core/dictionary/spectral.h"

#include "core/dictionary/kmeans.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"

#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>

enum {
    SPARE_VECTORS = 12, /* the last vectors of a block converge slowly, and are not used */
    MAX_ROUNDS = 30,
    MAX_DEGREE = 40,
};
/* Of the leading vector over the last, in one filter: more would drown the last in rounding. */
static const double max_gain = 300;
static const float tolerance = 1e-5F;

/* Works on D^-1/2 A D^-1/2, which is symmetric and has the same eigenvalues. */
struct solver {
    const struct graph *graph;
    size_t width;
    float *scales;       /* D^-1/2 */
    float *block, *next; /* n rows of `width` */
    float *eigenvalues;  /* ascending */
};

/* next = factor * (matrix - shift) block + carry * next; then the two change places. */
VECTORISED static void advance(struct solver *solver, float shift, float factor, float carry)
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
    float *advanced = solver->next;
    solver->next = solver->block;
    solver->block = advanced;
}

/* Damps the eigenvalues from -1 to `cutoff`. */
static void filter(struct solver *solver, float cutoff)
{
    float centre = (cutoff - 1) / 2;
    float radius = (cutoff + 1) / 2;
    double degree = clamp(acosh(max_gain) / acosh((1.0 - centre) / radius), 1, MAX_DEGREE);
    advance(solver, centre, 1 / radius, 0);
    for (int step = 1; step < (int)degree; step++)
        advance(solver, centre, 2 / radius, -1);
}

/* Rayleigh-Ritz: turns the block into the best orthonormal eigenvectors within its span. */
static void rotate(struct solver *solver)
{
    int n = (int)solver->graph->n;
    int width = (int)solver->width;
    float *small = NEW_ARRAY(float, solver->width * solver->width);
    LAPACKE_sgeqrf(LAPACK_ROW_MAJOR, n, width, solver->block, width, small);
    LAPACKE_sorgqr(LAPACK_ROW_MAJOR, n, width, width, solver->block, width, small);
    advance(solver, 0, 1, 0);
    const float *basis = solver->next;
    cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, width, width, n, 1, basis, width,
                solver->block, width, 0, small, width);
    LAPACKE_ssyev(LAPACK_ROW_MAJOR, 'V', 'U', width, small, width, solver->eigenvalues);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, width, width, 1, basis, width, small,
                width, 0, solver->block, width);
    free(small);
}

static void solve(struct solver *solver, size_t k)
{
    struct random random = {1};
    for (size_t i = 0; i < solver->graph->n * solver->width; i++)
        solver->block[i] = (float)random_between(&random, -1, 1);
    rotate(solver);
    const float *last_wanted = &solver->eigenvalues[solver->width - k];
    for (int round = 0; round < MAX_ROUNDS && solver->width < solver->graph->n; round++) {
        float before = *last_wanted;
        filter(solver, (float)clamp(solver->eigenvalues[0], -0.5, 0.995));
        rotate(solver);
        if (*last_wanted - before < tolerance)
            return;
    }
}

float *spectral_embed(const struct graph *graph, size_t k, float *eigenvalues)
{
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
    /* On the sphere, a few weakly joined calls cannot lie far out and claim a group. */
    for (size_t node = 0; node < graph->n; node++)
        vector_normalise(rows + node * k, k);
    kmeans(rows, graph->n, k, k, groups);
    free(rows);
    free(eigenvalues);
}
