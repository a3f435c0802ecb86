/* Feeds stored calls to a map, so many slices at a time. */
#pragma once
#include "daemon/map/cage_map.h"
#include "daemon/store/patches.h"

enum {
    SHOWN_STEP_SLICES = 50,
};

/* Starts as all zeros, but for the first two. */
struct map_feed {
    struct cage_map map;
    size_t step_slices;
    struct map_point *points; /* that wait for the next step */
    size_t n_points, capacity;
};

void map_feed_add(struct map_feed *feed, const struct stored_patch *call);
/* Takes in what waits. */
void map_feed_step(struct map_feed *feed);
void map_feed_free(struct map_feed *feed);
