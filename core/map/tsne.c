#include "core/map/tsne.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"

#include <stdlib.h>

/* Map units an iteration. Without a limit, a large gradient would throw a point far out. */
static const float max_speed = 2;
/* Map units. It is about the spacing that t-SNE gives the slices of a sound trajectory. */
static const float spring_slack = 4;

/* The schedule of tsne_fit. The tree is built again for each round. */
enum {
    FIT_ROUNDS = 200,
    EARLY_ROUNDS = 50,
};
static const struct descent early_descent = {
    .n_iterations = 5, .exaggeration = 12, .rate = 0.25F, .momentum = 0.5F};
static const struct descent late_descent = {
    .n_iterations = 5, .exaggeration = 1, .rate = 1, .momentum = 0.85F};
static const float fit_theta = 0.3F;
static const double initial_deviation = 0.01;

VECTORISED static void add_attraction(const struct links *links, const place *places, float scale,
                                      place *gradient)
{
    for (size_t point = 0; point < links->n_points; point++) {
        place own = places[point];
        place pull = {0};
        const struct link *end = links->items + links->starts[point + 1];
        for (const struct link *link = links->items + links->starts[point]; link < end; link++) {
            place apart = own - places[link->to];
            place force = apart * (scale * link->probability / (1 + place_squared(apart)));
            pull += force;
            gradient[link->to] -= force;
        }
        gradient[point] += pull;
    }
}

void tsne_gradient(const struct links *links, struct repulsion *repulsion, const place *places,
                   float exaggeration, place *gradient)
{
    float scale = (float)(-4 / fmax(repulsion_push(repulsion, places, gradient), 1e-6));
    for (size_t point = 0; point < links->n_points; point++)
        gradient[point] *= scale;
    add_attraction(links, places, 2 * exaggeration, gradient);
}

static void add_tension(const bool *follows, const place *places, size_t n, float stiffness,
                        place *gradient)
{
    for (size_t point = 1; point < n; point++)
        if (follows[point]) {
            place apart = places[point] - places[point - 1];
            float length = larger(sqrtf(place_squared(apart)), spring_slack);
            place force = apart * (stiffness * (1 - spring_slack / length));
            gradient[point] += force;
            gradient[point - 1] -= force;
        }
}

void tsne_descend(const struct links *links, struct repulsion *repulsion, struct descent descent,
                  place *places, place *velocities)
{
    size_t n = links->n_points;
    place *gradient = NEW_ARRAY(place, n);
    float rate = descent.rate * (float)n / descent.exaggeration;
    repulsion_sort(repulsion, places, n);
    for (int iteration = 0; iteration < descent.n_iterations; iteration++) {
        tsne_gradient(links, repulsion, places, descent.exaggeration, gradient);
        if (descent.follows)
            add_tension(descent.follows, places, n, descent.tension / (float)n, gradient);
        for (size_t point = 0; point < n; point++) {
            place velocity = descent.momentum * velocities[point] - rate * gradient[point] -
                             descent.gravity * places[point];
            velocities[point] =
                velocity * (max_speed / larger(sqrtf(place_squared(velocity)), max_speed));
            places[point] += velocities[point];
        }
    }
    free(gradient);
}

void tsne_fit(const struct links *links, int dimensions, place *places)
{
    size_t n = links->n_points;
    struct random random = {1};
    for (size_t point = 0; point < n; point++) {
        places[point] = (place){0};
        for (int axis = 0; axis < dimensions; axis++)
            places[point][axis] = (float)(initial_deviation * random_normal(&random));
    }
    place *velocities = NEW_ARRAY(place, n);
    struct repulsion *repulsion = repulsion_create(n, fit_theta);
    for (int round = 0; round < FIT_ROUNDS; round++)
        tsne_descend(links, repulsion, round < EARLY_ROUNDS ? early_descent : late_descent, places,
                     velocities);
    repulsion_destroy(repulsion);
    free(velocities);
}
