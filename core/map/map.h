/* Online t-SNE of the latest slices of calls, after Deny, Mackevicius, Okubo, Berman, Shaevitz and
 * Fee, "Learning stable representations in a changing world with on-line t-SNE". Each step starts
 * from where the last one ended. Use from one thread at a time. */
#pragma once
#include "core/map/tsne.h"
#include "core/signal/patch.h"

enum {
    MAP_FEATURES = GRID_ROWS + 32, /* a slice's spectrum, and a code for its position */
};

struct map;

struct map_settings {
    size_t window_slices;
    double perplexity;
    int dimensions; /* 2 or 3 */
    /* Blurs slices in frequency. Without it, whistles a few kHz apart would not overlap at all, and
     * the map would order them by pitch alone. */
    bool thin_ridges;
    bool has_no_layout; /* only links, which cost far less */
};

struct map_point {
    struct slice slice;
    uint32_t position; /* slices since the onset of its call */
    int32_t label;
    uint64_t call;
    double time_s; /* on any clock; used only for expiry */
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

/* Drops the points older than `oldest_s`, adds these, drops what no longer fits, and runs gradient
 * descent. Returns false, doing nothing, if no point comes or goes. */
bool map_step(struct map *map, const struct map_point *points, size_t n, double oldest_s);

/* Empties the window, and numbers the coming slices as if this many more had passed through it.
 * Does nothing for 0. */
void map_skip(struct map *map, uint64_t n_slices);

struct map_view map_view(const struct map *map);

/* Restores an earlier view, in a map that has not stepped yet. The settings may have changed. */
void map_resume(struct map *map, const struct map_view *view);

/* The affinities of the latest step. */
const struct links *map_links(struct map *map);
/* They are a third of its memory, and are made again when they are needed. */
void map_drop_links(struct map *map);

/* The point's feature vector, in which its neighbours are found. */
void map_describe(const struct map *map, const struct map_point *point,
                  float features[MAP_FEATURES]);

/* Whether a point with these features would be a neighbour of the window's point `index`. */
bool map_is_near(const struct map *map, size_t index, const float features[MAP_FEATURES]);
