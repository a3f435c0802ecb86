#include "core/map/map.h"

#include "core/map/affinity.h"
#include "core/map/align.h"
#include "core/map/seeding.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"

#include <assert.h>
#include <stdlib.h>

enum {
    /* A step takes in at most this part of the window at a time, with a round of descent for each.
     * Most points then stay, and hold the layout for the new ones. */
    ROUNDS_PER_WINDOW = 8,
    /* The first window has no layout to start from, and needs more. */
    ROUNDS_PER_FIRST_WINDOW = 32,
};
static const float barnes_hut_theta = 0.5F;
/* In map units. It keeps a new point from coinciding with its neighbour. */
static const double start_jitter = 0.05;
static const struct descent step_descent = {
    .n_iterations = 8, .exaggeration = 1, .rate = 1.2F, .momentum = 0.7F, .gravity = 1e-5F};
/* The descent of whole calls can be faster, since its motion is limited afterwards. */
static const float trajectory_rate = 1.8F;
static const float trajectory_tension = 0.04F;
/* How far the points that stay may travel, at the median, while a whole window of new ones comes.
 * A call is seeded close to its final place, so most motion beyond that would only be jostling. */
static const float max_travel_radii = 0.23F;
/* A map starts as a speck, so it may move far more until this share of its window is filled. */
static const float unfolded_share = 0.8F;

/* The window's points, oldest first. The first n_hidden have expired or were skipped over. They are
 * out of view, but take part in the layout until newer ones push them out, so that calls after a
 * silence land where their like did before it. */
struct map {
    struct map_settings settings;
    uint64_t step, next_slice;
    size_t n, n_hidden;
    size_t first_slot; /* in the affinities, whose slots are used as a ring */
    struct map_point *points;
    place *places, *velocities;
    struct affinity *affinity;
    struct repulsion *repulsion;
    struct links links;
    struct random random;
    const float *given; /* These are the features of the points of the present step, or NULL. */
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
    map->affinity = affinity_create(
        window, settings->n_given_features ? settings->n_given_features : MAP_FEATURES,
        settings->perplexity);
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
    size_t slot = map->first_slot + index, window = map->settings.window_slices;
    return slot < window ? slot : slot - window;
}

static const float *features_of(const struct map *map, size_t index)
{
    return affinity_vector(map->affinity, slot_of(map, index));
}

static float squared_distance(const float a[MAP_FEATURES], const float b[MAP_FEATURES])
{
    return vector_dot(a, a, MAP_FEATURES) + vector_dot(b, b, MAP_FEATURES) -
           2 * vector_dot(a, b, MAP_FEATURES);
}

static void drop_oldest(struct map *map, size_t count)
{
    for (size_t index = 0; index < count; index++)
        affinity_remove(map->affinity, slot_of(map, index));
    map->first_slot = slot_of(map, count);
    map->n_hidden = size_less(map->n_hidden, count);
    map->n -= count;
    memmove(map->points, map->points + count, map->n * sizeof *map->points);
    memmove(map->places, map->places + count, map->n * sizeof *map->places);
    memmove(map->velocities, map->velocities + count, map->n * sizeof *map->velocities);
}

static void describe_call(const struct map *map, const struct map_point *points, size_t n,
                          float (*features)[MAP_FEATURES])
{
    if (map->settings.has_plain_features)
        for (size_t i = 0; i < n; i++)
            slice_features_plain(&points[i], map->settings.thin_ridges, features[i]);
    else if (map->settings.thin_ridges)
        slice_features_of_whistle(points, n, features);
    else
        slice_features_of_syllable(points, n, features);
}

/* Appends the points from `first` up to `end`. Those before serve only to describe a call that
 * begins among them. */
static void append(struct map *map, const struct map_point *points, size_t first, size_t end)
{
    struct trajectory call = {first, first};
    while (call.end && call.end < end && point_follows(&points[call.end], &points[call.end - 1]))
        call.end--;
    while (call.end < end) {
        call = trajectory_from(points, call.end, end);
        float(*features)[MAP_FEATURES] = memory_zeroed(call.end - call.first, sizeof *features);
        if (!map->given)
            describe_call(map, points + call.first, call.end - call.first, features);
        for (size_t i = size_max(first, call.first); i < call.end; i++, map->n++) {
            affinity_put(map->affinity, slot_of(map, map->n),
                         map->given ? map->given + i * map->settings.n_given_features
                                    : features[i - call.first]);
            map->points[map->n] = points[i];
            map->velocities[map->n] = (place){0};
        }
        free(features);
    }
}

/* Links the points from `first` on, and numbers them from there. */
static void make_links(struct map *map, size_t first)
{
    struct links *links = &map->links;
    uint32_t window = (uint32_t)map->settings.window_slices;
    uint32_t first_slot = (uint32_t)map->first_slot;
    size_t n_links = 0;
    for (size_t index = first; index < map->n; index++)
        n_links += affinity_of(map->affinity, slot_of(map, index)).n;
    links->items = memory_resize_large(links->items, n_links * sizeof *links->items);
    links->n_points = map->n - first;
    n_links = 0;
    for (size_t index = first; index < map->n; index++) {
        struct neighbours near = affinity_of(map->affinity, slot_of(map, index));

        float probabilities[MAX_NEIGHBOURS];
        affinity_probabilities(map->affinity, slot_of(map, index), probabilities);
        float scale = 1 / (vector_sum(probabilities, near.n) * (float)links->n_points);
        for (size_t i = 0; i < near.n; i++) {
            uint32_t slot = near.slots[i];
            uint32_t to = slot >= first_slot ? slot - first_slot : slot + window - first_slot;
            if (to >= first)
                links->items[n_links++] =
                    (struct link){to - (uint32_t)first, scale * probabilities[i]};
        }
        links->starts[index - first + 1] = n_links;
    }
}

/* Of the calls before this one, that whose middle slice is most like its own. The oldest may have
 * lost its first slices, and then serves only if there is no other. */
static struct trajectory most_like(const struct map *map, struct trajectory call)
{
    const float *own = features_of(map, (call.first + call.end) / 2);
    struct trajectory best = trajectory_from(map->points, 0, call.first);
    float least = INFINITY;
    for (struct trajectory other = best; other.first < call.first;
         other = trajectory_from(map->points, other.end, call.first)) {
        float distance = squared_distance(own, features_of(map, (other.first + other.end) / 2));
        if (distance < least && map->points[other.first].position == 0) {
            least = distance;
            best = other;
        }
    }
    return best;
}

static void seed_places(struct map *map, size_t n_stayed)
{
    for (struct trajectory new = {.end = n_stayed}; new.end < map->n;) {
        if (map->settings.has_plain_features) {
            new = (struct trajectory){new.end, new.end + 1};
            seed_point(&map->links, new.first, map->places);
        } else {
            new = trajectory_from(map->points, new.end, map->n);
            seed_trajectory(&map->links, new, most_like(map, new), map->places);
        }
        for (size_t index = new.first; index < new.end; index++)
            for (int axis = 0; axis < map->settings.dimensions; axis++)
                map->places[index][axis] += (float)(start_jitter * random_normal(&map->random));
    }
}

static void descend(struct map *map)
{
    bool *follows = NEW_ARRAY(bool, map->n);
    struct descent descent = step_descent;
    if (!map->settings.has_plain_features) {
        for (size_t index = 1; index < map->n; index++)
            follows[index] = point_follows(&map->points[index], &map->points[index - 1]);
        descent.follows = follows;
        descent.rate = trajectory_rate;
        descent.tension = trajectory_tension;
    }
    tsne_descend(&map->links, map->repulsion, descent, map->places, map->velocities);
    free(follows);
}

static float max_move_radii(const struct map *map, size_t n_new)
{
    float lack = larger(1, unfolded_share * (float)map->settings.window_slices / (float)map->n);
    return max_travel_radii * (float)n_new / (float)map->n * lack * lack * lack;
}

/* One round: the points from `first` up to `end` enter the window, and take their places. */
static void take_in(struct map *map, const struct map_point *points, size_t first, size_t end)
{
    drop_oldest(map, size_less(map->n + end - first, map->settings.window_slices));
    size_t n_stayed = map->n;
    append(map, points, first, end);
    affinity_update(map->affinity);
    make_links(map, 0);
    seed_places(map, n_stayed);
    if (map->n < 2)
        return;
    place *before = memory_copy(map->places, n_stayed, sizeof(place));
    /* A round has more than its part of the window only if a call is that long. */
    size_t n_descents = size_max(1, ROUNDS_PER_WINDOW * (end - first) / map->n);
    for (size_t i = 0; i < n_descents; i++)
        descend(map);
    align_places(before, n_stayed, map->places, map->velocities, map->n);
    if (!map->settings.has_plain_features)
        limit_motion(before, n_stayed, max_move_radii(map, end - first), map->places,
                     map->velocities);
    free(before);
}

static size_t round_slices(const struct map *map)
{
    size_t window = map->settings.window_slices;
    return size_max(1, window / (map->n < window ? ROUNDS_PER_FIRST_WINDOW : ROUNDS_PER_WINDOW));
}

bool map_step(struct map *map, const struct map_point *points, size_t n, double oldest_s)
{
    size_t window = map->settings.window_slices;
    size_t n_hidden = map->n_hidden;
    while (map->n_hidden < map->n && map->points[map->n_hidden].time_s < oldest_s)
        map->n_hidden++;
    if (!n && map->n_hidden == n_hidden)
        return false;

    for (size_t first = size_less(n, window), end; first < n; first = end) {
        end = size_min(first + round_slices(map), n);
        end = trajectory_from(points, end - 1, n).end;
        take_in(map, points, first, end);
    }
    /* The links are a third of the map's memory, and each round makes them anew. */
    free(map->links.items);
    map->links.items = NULL;
    map->next_slice += n;
    map->step++;
    return true;
}

void map_step_vectors(struct map *map, const float *vectors, size_t n)
{
    assert(map->settings.n_given_features && map->settings.has_plain_features);
    struct map_point *points = NEW_ARRAY(struct map_point, n);
    map->given = vectors;
    map_step(map, points, n, -INFINITY);
    map->given = NULL;
    free(points);
}

void map_skip(struct map *map, uint64_t n_slices)
{
    if (!n_slices)
        return;
    map->n_hidden = map->n;
    map->next_slice += n_slices;
}

void map_clear(struct map *map)
{
    drop_oldest(map, map->n);
}

struct map_view map_view(const struct map *map)
{
    size_t n_shown = map->n - map->n_hidden;
    return (struct map_view){.step = map->step,
                             .first_slice = map->next_slice - n_shown,
                             .n = n_shown,
                             .dimensions = map->settings.dimensions,
                             .points = map->points + map->n_hidden,
                             .places = map->places + map->n_hidden};
}

void map_set_label(struct map *map, struct trajectory slices, int label)
{
    assert(map->n_hidden + slices.end <= map->n);
    for (size_t index = slices.first; index < slices.end; index++)
        map->points[map->n_hidden + index].label = label;
}

void map_resume(struct map *map, const struct map_view *view)
{
    assert(map->n == 0);
    size_t n_dropped = size_less(view->n, map->settings.window_slices);
    map->step = view->step;
    map->next_slice = view->first_slice + view->n;
    append(map, view->points, n_dropped, view->n);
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
    make_links(map, map->n_hidden);
    return &map->links;
}

const float *map_features(const struct map *map, size_t index)
{
    assert(map->n_hidden + index < map->n);
    return features_of(map, map->n_hidden + index);
}
