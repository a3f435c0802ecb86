/* Online t-SNE of the latest slices of calls, after Deny, Mackevicius, Okubo, Berman, Shaevitz and
 * Fee, "Learning stable representations in a changing world with on-line t-SNE". Each step starts
 * from where the last one ended. Use from one thread at a time. */
#pragma once
#include "core/map/slice_features.h"
#include "core/map/tsne.h"

struct map;

struct map_settings {
    size_t window_slices;
    double perplexity;
    int dimensions;   /* 2 or 3 */
    bool thin_ridges; /* the calls are whistles, and not syllables */
    /* The paper's method: a slice knows nothing of its call, and is placed by itself.
     */
    bool has_plain_features;
    /* If this is not 0, points come from map_step_vectors, with so many features of their own. */
    size_t n_given_features;
};

/* Valid until the map changes. Oldest first. */
struct map_view {
    uint64_t step, first_slice;
    size_t n;
    int dimensions;
    const struct map_point *points;
    const place *places;
};

struct map *map_create(const struct map_settings *settings);
void map_destroy(struct map *map);

/* Adds these points, drops what no longer fits, runs gradient descent, and takes the points older
 * than `oldest_s` out of view. A call must come whole, in one step. However many points come, they
 * are seeded from the last window. Returns false, doing nothing, if no point comes or goes. */
bool map_step(struct map *map, const struct map_point *points, size_t n, double oldest_s);

/* The same for points that are no slices of calls. The map must have plain features. */
void map_step_vectors(struct map *map, const float *vectors, size_t n);

/* Takes all points out of view, and numbers the coming slices as if this many more had passed
 * through the window. The layout is kept for them. Does nothing for 0. */
void map_skip(struct map *map, uint64_t n_slices);

/* Empties the window and forgets the layout. */
void map_clear(struct map *map);

struct map_view map_view(const struct map *map);

/* Labels these points of the view. The layout takes nothing from labels. */
void map_set_label(struct map *map, struct trajectory slices, int label);

/* Restores an earlier view, in a map that has not stepped yet. The settings may have changed. */
void map_resume(struct map *map, const struct map_view *view);

/* Works out the affinities among the points in view. Valid until the map changes. */
const struct links *map_links(struct map *map);

/* The vector of the view's point `index`, in which its neighbours are found. */
const float *map_features(const struct map *map, size_t index);
