#include "core/map/map.h"

#include "core/map/affinity.h"
#include "core/map/align.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"

#include <assert.h>
#include <stdlib.h>

enum {
    POSITION_FEATURES = MAP_FEATURES - GRID_ROWS,
    STARTING_NEIGHBOURS = 4,
    MAX_EXTRA_ROUNDS = 8, /* of descent, when the whole window is new */
    BLUR_PASSES = 24,     /* of a 3-row box, which make a Gaussian of 4 rows' deviation */
};
static const float slices_per_position_feature = 2; /* 10 ms */
static const float position_weight = 0.3F;          /* the spectrum has 1 */
static const float barnes_hut_theta = 0.5F;
/* Both in map units. The jitter keeps a new point from coinciding with its neighbour. */
static const float medoid_kernel_width = 5;
static const double start_jitter = 0.05;
static const struct descent step_descent = {
    .n_iterations = 8, .exaggeration = 1, .rate = 1.2F, .momentum = 0.7F, .gravity = 1e-5F};

/* Slice number s has the slot s % window_slices in the affinities. */
struct map {
    struct map_settings settings;
    uint64_t step, first_slice;
    size_t n;
    struct map_point *points;
    place *places, *velocities;
    struct affinity *affinity;
    struct repulsion *repulsion;
    struct links links;

    struct random random;
};

struct map *map_create(const struct map_settings *settings)
{
    assert(settings->dimensions == 2 || settings->dimensions == 3);
    assert(settings->window_slices > 0);
    struct map *map = NEW(struct map);
    size_t window = settings->window_slices;
    map->settings = *settings;
    map->points = NEW_ARRAY(struct map_point, window);
    map->places = NEW_ARRAY(place, window);
    map->velocities = NEW_ARRAY(place, window);
    map->affinity = affinity_create(window, MAP_FEATURES, settings->perplexity);
    map->repulsion = repulsion_create(window, barnes_hut_theta);
    map->links.starts = NEW_ARRAY(size_t, window + 1);
    return map;
}

void map_destroy(struct map *map)
{
    if (!map)
        return;
    free(map->points);
    free(map->places);
    free(map->velocities);
    affinity_destroy(map->affinity);
    repulsion_destroy(map->repulsion);
    free(map->links.starts);
    free(map->links.items);
    free(map);
}

static size_t slot_of(const struct map *map, size_t index)
{
    return (size_t)((map->first_slice + index) % map->settings.window_slices);
}

static void box_blur(float rows[GRID_ROWS])
{
    float below = 0;
    for (size_t row = 0; row < GRID_ROWS; row++) {
        float own = rows[row];
        rows[row] = (below + own + (row + 1 < GRID_ROWS ? rows[row + 1] : 0)) / 3;
        below = own;
    }
}

/* The spectrum at unit length, and the slice's position in its call as Gaussian radial basis
 * functions. The first half of those are evenly spaced in time, and the rest ever wider apart, so
 * that a call of seconds still fits. */
void map_describe(const struct map *map, const struct map_point *point,
                  float features[MAP_FEATURES])
{
    for (size_t row = 0; row < GRID_ROWS; row++)
        features[row] = point->slice.cells[row];
    for (int pass = 0; map->settings.thin_ridges && pass < BLUR_PASSES; pass++)
        box_blur(features);
    vector_normalise(features, GRID_ROWS);

    float *code = features + GRID_ROWS;
    float n_linear = POSITION_FEATURES / 2.0F;
    float centre = (float)point->position / slices_per_position_feature;
    if (centre > n_linear)
        centre = n_linear + n_linear * (1 - n_linear / centre);
    for (size_t i = 0; i < POSITION_FEATURES; i++)
        code[i] = expf(-smaller(((float)i - centre) * ((float)i - centre) / 2, 30));
    vector_normalise(code, POSITION_FEATURES);
    for (size_t i = 0; i < POSITION_FEATURES; i++)
        code[i] *= position_weight;
}

static void drop_oldest(struct map *map, size_t count)
{
    for (size_t index = 0; index < count; index++)
        affinity_remove(map->affinity, slot_of(map, index));
    map->first_slice += count;
    map->n -= count;
    memmove(map->points, map->points + count, map->n * sizeof *map->points);
    memmove(map->places, map->places + count, map->n * sizeof *map->places);
    memmove(map->velocities, map->velocities + count, map->n * sizeof *map->velocities);
}

static void append(struct map *map, const struct map_point *points, size_t count)
{
    for (const struct map_point *point = points; point < points + count; point++, map->n++) {
        float features[MAP_FEATURES];
        map_describe(map, point, features);
        affinity_put(map->affinity, slot_of(map, map->n), features);
        map->points[map->n] = *point;
        map->velocities[map->n] = (place){0};
    }
}

static void make_links(struct map *map)
{
    struct links *links = &map->links;
    uint32_t window = (uint32_t)map->settings.window_slices;
    uint32_t first_slot = (uint32_t)slot_of(map, 0);
    size_t n_links = 0;
    for (size_t index = 0; index < map->n; index++)
        n_links += affinity_of(map->affinity, slot_of(map, index)).n;
    links->items = memory_resize_large(links->items, n_links * sizeof *links->items);
    n_links = 0;
    for (size_t index = 0; index < map->n; index++) {
        struct neighbours near = affinity_of(map->affinity, slot_of(map, index));

        float probabilities[MAX_NEIGHBOURS];
        affinity_probabilities(map->affinity, slot_of(map, index), probabilities);
        float scale = 1 / (vector_sum(probabilities, near.n) * (float)map->n);
        for (size_t i = 0; i < near.n; i++) {
            uint32_t slot = near.slots[i];
            uint32_t to = slot >= first_slot ? slot - first_slot : slot + window - first_slot;
            links->items[n_links++] = (struct link){to, scale * probabilities[i]};
        }
        links->starts[index + 1] = n_links;
    }
    links->n_points = map->n;
}

/* A new point starts at the medoid of its nearest neighbours that have a place. They may lie in
 * different clusters, so their mean could be in empty space. */
static place starting_place(struct map *map, size_t index)
{
    const struct links *links = &map->links;
    struct link near[STARTING_NEIGHBOURS];
    size_t n_near = 0;
    for (size_t i = links->starts[index]; i < links->starts[index + 1]; i++)
        if (links->items[i].to < index && n_near < STARTING_NEIGHBOURS)
            near[n_near++] = links->items[i];

    place start = index ? map->places[index - 1] : (place){0};
    float best = 0;
    for (size_t a = 0; a < n_near; a++) {
        float density = 0;
        for (size_t b = 0; b < n_near; b++)
            density += near[b].probability /
                       (1 + place_squared(map->places[near[a].to] - map->places[near[b].to]) /
                                (medoid_kernel_width * medoid_kernel_width));
        if (density > best) {
            best = density;
            start = map->places[near[a].to];
        }
    }
    for (int axis = 0; axis < map->settings.dimensions; axis++)
        start[axis] += (float)(start_jitter * random_normal(&map->random));
    return start;
}

static void optimise_places(struct map *map, size_t n_stayed)
{
    for (size_t index = n_stayed; index < map->n; index++)
        map->places[index] = starting_place(map, index);
    if (map->n < 2)
        return;
    place *before = memory_copy(map->places, n_stayed, sizeof(place));
    /* A window that is mostly new needs longer. */
    size_t n_rounds = 1 + MAX_EXTRA_ROUNDS * (map->n - n_stayed) / map->n;
    for (size_t round = 0; round < n_rounds; round++)
        tsne_descend(&map->links, map->repulsion, step_descent, map->places, map->velocities);
    align_places(before, n_stayed, map->places, map->velocities, map->n);
    free(before);
}

bool map_step(struct map *map, const struct map_point *points, size_t n, double oldest_s)
{
    size_t window = map->settings.window_slices;
    size_t n_unseen = size_less(n, window);
    size_t n_leaving = size_less(map->n + n - n_unseen, window);
    while (n_leaving < map->n && map->points[n_leaving].time_s < oldest_s)
        n_leaving++;
    if (!n && !n_leaving)
        return false;

    drop_oldest(map, n_leaving);
    map->first_slice += n_unseen;
    size_t n_stayed = map->n;
    append(map, points + n_unseen, n - n_unseen);
    affinity_update(map->affinity);
    make_links(map);
    if (!map->settings.has_no_layout)
        optimise_places(map, n_stayed);
    map->step++;
    return true;
}

void map_skip(struct map *map, uint64_t n_slices)
{
    if (!n_slices)
        return;
    drop_oldest(map, map->n);
    map->first_slice += n_slices;
}

struct map_view map_view(const struct map *map)
{
    return (struct map_view){.step = map->step,
                             .first_slice = map->first_slice,
                             .n = map->n,
                             .dimensions = map->settings.dimensions,
                             .points = map->points,
                             .places = map->places};
}

void map_resume(struct map *map, const struct map_view *view)
{
    assert(map->n == 0);
    size_t n_dropped = size_less(view->n, map->settings.window_slices);
    map->step = view->step;
    map->first_slice = view->first_slice + n_dropped;
    append(map, view->points + n_dropped, view->n - n_dropped);
    for (size_t index = 0; index < map->n; index++) {
        map->places[index] = view->places[n_dropped + index];
        if (map->settings.dimensions != view->dimensions)
            map->places[index][2] =
                map->settings.dimensions == 3 ? (float)random_normal(&map->random) : 0;
    }
    affinity_update(map->affinity);
}

const struct links *map_links(struct map *map)
{
    if (!map->links.items)
        make_links(map);
    return &map->links;
}

void map_drop_links(struct map *map)
{
    free(map->links.items);
    map->links.items = NULL;
}

bool map_is_near(const struct map *map, size_t index, const float features[MAP_FEATURES])
{
    assert(index < map->n);
    const float *own = affinity_vector(map->affinity, slot_of(map, index));
    float distance = vector_dot(own, own, MAP_FEATURES) +
                     vector_dot(features, features, MAP_FEATURES) -
                     2 * vector_dot(own, features, MAP_FEATURES);
    return distance <= affinity_of(map->affinity, slot_of(map, index)).squared_radius;
}
