#include "core/dictionary/kmeans.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"

#include <assert.h>
#include <cblas.h>
#include <stdlib.h>

enum {
    MAX_ITERATIONS = 50,
    SEED_TRIALS = 4, /* candidates for each centre, of which the best is kept */
};
/* A run has converged when an iteration lowers the cost by less than this share. */
static const double cost_tolerance = 1e-4;
/* Of a squared distance. Within it the earlier centre wins, so that identical points stay together.
 */
static const float rounding_error = 5e-6F;

struct kmeans_run {
    const float *points;
    size_t n, dimensions, k;
    float *squared_norms; /* of the points */
    float *centres;
    float *products; /* of each centre with each point */
    int *groups;
};

/* Lowers each point's squared distance to its nearest centre, given a new centre at point `seed`.
 * Returns their sum. */
static double update_nearest_distances(const struct kmeans_run *run, size_t seed, float *distances)
{
    cblas_sgemv(CblasRowMajor, CblasNoTrans, (int)run->n, (int)run->dimensions, 1, run->points,
                (int)run->dimensions, run->points + seed * run->dimensions, 1, 0, run->products, 1);
    for (size_t i = 0; i < run->n; i++) {
        float distance = run->squared_norms[i] + run->squared_norms[seed] - 2 * run->products[i];
        distances[i] = smaller(distances[i], larger(distance, 0));
    }
    return vector_sum(distances, run->n);
}

static size_t draw_by_weight(const float *weights, size_t n, double total, struct random *random)
{
    double left = random_between(random, 0, total);
    size_t drawn = 0;
    while (drawn + 1 < n && (left -= weights[drawn]) >= 0)
        drawn++;
    return drawn;
}

static void seed_centres(struct kmeans_run *run, struct random *random)
{
    float *distances = NEW_ARRAY(float, run->n);
    float *trial = NEW_ARRAY(float, run->n);
    for (size_t i = 0; i < run->n; i++)
        distances[i] = INFINITY;
    size_t seed = random_index(random, run->n);
    for (size_t centre = 0; centre < run->k; centre++) {
        memcpy(run->centres + centre * run->dimensions, run->points + seed * run->dimensions,
               run->dimensions * sizeof(float));
        double total = update_nearest_distances(run, seed, distances);
        double min = INFINITY;
        for (int attempt = 0; attempt < SEED_TRIALS; attempt++) {
            size_t drawn = draw_by_weight(distances, run->n, total, random);
            double cost = update_nearest_distances(
                run, drawn, memcpy(trial, distances, run->n * sizeof *trial));
            if (cost < min) {
                min = cost;
                seed = drawn;
            }
        }
    }
    free(trial);
    free(distances);
}

/* Gives each point to its nearest centre. Returns the sum of squared distances. */
VECTORISED static double assign_points(struct kmeans_run *run)
{
    int dimensions = (int)run->dimensions;
    size_t n = run->n;
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)run->k, (int)n, dimensions, 1,
                run->centres, dimensions, run->points, dimensions, 0, run->products, (int)n);
    float *nearest = run->products; /* the first centre's row becomes that of the nearest */
    int *groups = memset(run->groups, 0, n * sizeof *groups);
    for (size_t centre = 0; centre < run->k; centre++) {
        const float *vector = run->centres + centre * run->dimensions;
        float squared_norm = vector_dot(vector, vector, run->dimensions);
        float *distances = run->products + centre * n;
#pragma omp simd
        for (size_t i = 0; i < n; i++) {
            distances[i] = squared_norm - 2 * distances[i];
            int is_nearer = distances[i] < nearest[i] - rounding_error;
            groups[i] += ((int)centre - groups[i]) * is_nearer;
            nearest[i] = smaller(distances[i], nearest[i]);
        }
    }
    double cost = 0;
    for (size_t i = 0; i < n; i++)
        cost += nearest[i] + run->squared_norms[i];
    return cost;
}

VECTORISED static void move_centres(struct kmeans_run *run)
{
    float *counts = NEW_ARRAY(float, run->k);
    for (size_t i = 0; i < run->n; i++) {
        if (run->groups[i] < 0)
            continue;
        size_t group = (size_t)run->groups[i];
        float *centre = run->centres + group * run->dimensions;
        const float *point = run->points + i * run->dimensions;
        float share = 1 / ++counts[group];
        for (size_t axis = 0; axis < run->dimensions; axis++)
            centre[axis] += share * (point[axis] - centre[axis]);
    }
    free(counts);
}

static double run_lloyd(struct kmeans_run *run)
{
    double cost = assign_points(run);
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        double before = cost;
        move_centres(run);
        cost = assign_points(run);
        if (cost >= before * (1 - cost_tolerance))
            break;
    }
    return cost;
}

static struct kmeans_run run_create(struct points points, size_t k)
{
    assert(k > 0 && k <= points.n);
    struct kmeans_run run = {.points = points.values,
                             .n = points.n,
                             .dimensions = points.dimensions,
                             .k = k,
                             .squared_norms = NEW_ARRAY(float, points.n),
                             .centres = NEW_ARRAY(float, k *points.dimensions),
                             .products = NEW_ARRAY(float, points.n *k),
                             .groups = NEW_ARRAY(int, points.n)};
    for (size_t i = 0; i < run.n; i++) {
        const float *point = run.points + i * run.dimensions;
        run.squared_norms[i] = vector_dot(point, point, run.dimensions);
    }
    return run;
}

static void run_free(struct kmeans_run *run)
{
    free(run->squared_norms);
    free(run->centres);
    free(run->products);
    free(run->groups);
}

double kmeans(struct points points, size_t k, int n_runs, int *groups)
{
    struct kmeans_run run = run_create(points, k);
    struct random random = {1};
    double min = INFINITY;
    for (int attempt = 0; attempt < n_runs; attempt++) {
        seed_centres(&run, &random);
        double cost = run_lloyd(&run);
        if (cost < min) {
            min = cost;
            memcpy(groups, run.groups, points.n * sizeof *groups);
        }
    }
    run_free(&run);
    return min;
}

double kmeans_refine(struct points points, size_t k, int *groups)
{
    struct kmeans_run run = run_create(points, k);
    memcpy(run.groups, groups, points.n * sizeof *groups);
    move_centres(&run);
    double cost = run_lloyd(&run);
    memcpy(groups, run.groups, points.n * sizeof *groups);
    run_free(&run);
    return cost;
}
