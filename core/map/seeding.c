#include "core/map/seeding.h"

#include "core/memory.h"
#include "core/numbers.h"

enum {
    STARTING_NEIGHBOURS = 4,
    /* The repulsion on a call, and on the whole map, is estimated from so many of its points. */
    CALL_PROBES = 4,
    MAP_PROBES = 16,
};
/* All in map units. */
static const float medoid_kernel_width = 5;
static const float first_call_spacing = 0.1F;
/* A call that is like its model stays in the same bundle. One of a new kind must start clear of the
 * bundle, since it could not cross the others' trajectories to leave it later. */
static const float side_offsets[] = {0.5F, -0.5F, 1.5F, -1.5F, 4.5F, -4.5F, 13.5F, -13.5F};

/* The neighbours may lie in different clusters, so their mean could be in empty space. */
void seed_point(const struct links *links, size_t index, place *places)
{
    struct link near[STARTING_NEIGHBOURS];
    size_t n_near = 0;
    for (size_t i = links->starts[index]; i < links->starts[index + 1]; i++)
        if (links->items[i].to < index && n_near < STARTING_NEIGHBOURS)
            near[n_near++] = links->items[i];

    places[index] = index ? places[index - 1] : (place){0};
    float best = 0;
    for (size_t a = 0; a < n_near; a++) {
        float density = 0;
        for (size_t b = 0; b < n_near; b++)
            density +=
                near[b].probability / (1 + place_squared(places[near[a].to] - places[near[b].to]) /
                                               (medoid_kernel_width * medoid_kernel_width));
        if (density > best) {
            best = density;
            places[index] = places[near[a].to];
        }
    }
}

/* Puts each slice as far along the model as it is along its own call. */
static void copy_trajectory(struct trajectory call, struct trajectory model, place *places)
{
    size_t n = call.end - call.first, n_model = model.end - model.first;
    for (size_t i = 0; i < n; i++) {
        double at =
            clamp(((double)i + 0.5) / (double)n * (double)n_model - 0.5, 0, (double)n_model - 1);
        size_t before = model.first + (size_t)at, after = size_min(before + 1, model.end - 1);
        places[call.first + i] =
            places[before] + (float)(at - floor(at)) * (places[after] - places[before]);
    }
}

/* The sum of the Student-t kernel over all pairs of one of `from`, shifted, and one of the first
 * n_placed points. It is estimated from a few of `from`, evenly spread. */
static float estimate_crowding(const place *places, size_t n_placed, const place *from, size_t n,
                               size_t max_probes, place shift)
{
    size_t n_probes = size_min(n, max_probes);
    float sum = 0;
    for (size_t probe = 0; probe < n_probes; probe++) {
        place at = from[(2 * probe + 1) * n / (2 * n_probes)] + shift;
        for (size_t other = 0; other < n_placed; other++)
            sum += 1 / (1 + place_squared(at - places[other]));
    }
    return sum * (float)n / (float)n_probes;
}

/* The part of the KL divergence that comes from the links of the shifted call to earlier points. */
static float attraction_cost(const struct links *links, struct trajectory call, const place *places,
                             place shift)
{
    float cost = 0;
    for (size_t index = call.first; index < call.end; index++)
        for (size_t i = links->starts[index]; i < links->starts[index + 1]; i++) {
            struct link link = links->items[i];
            if (link.to < call.first)
                cost += link.probability *
                        logf(1 + place_squared(places[index] + shift - places[link.to]));
        }
    return cost;
}

/* A unit vector across the trajectory, in the plane of the first two axes. */
static place across(struct trajectory trajectory, const place *places)
{
    place chord = places[trajectory.end - 1] - places[trajectory.first];
    float length = hypotf(chord[0], chord[1]);
    return length > 1e-3F ? (place){-chord[1], chord[0]} / length : (place){1, 0};
}

static place cheapest_shift(const struct links *links, struct trajectory call, place side,
                            const place *places)
{
    size_t n_placed = call.first;
    float total = estimate_crowding(places, n_placed, places, n_placed, MAP_PROBES, (place){0});
    place best = {0};
    float least = INFINITY;
    for (size_t i = 0; i < COUNT_OF(side_offsets); i++) {
        place shift = side_offsets[i] * side;
        float crowding = estimate_crowding(places, n_placed, places + call.first,
                                           call.end - call.first, CALL_PROBES, shift);
        /* Both terms leave out a factor of two, for the pairs taken in the other order. */
        float cost = attraction_cost(links, call, places, shift) + crowding / total;
        if (cost < least) {
            least = cost;
            best = shift;
        }
    }
    return best;
}

void seed_trajectory(const struct links *links, struct trajectory call, struct trajectory model,
                     place *places)
{
    if (model.first == model.end) {
        for (size_t index = call.first; index < call.end; index++)
            places[index] = (place){0, first_call_spacing * (float)(index - call.first)};
        return;
    }
    copy_trajectory(call, model, places);
    place shift = cheapest_shift(links, call, across(model, places), places);
    for (size_t index = call.first; index < call.end; index++)
        places[index] += shift;
}
