#include "daemon/map/map_feed.h"

#include <stdlib.h>

void map_feed_step(struct map_feed *feed)
{
    map_step(feed->map.map, feed->points, feed->n_points, -INFINITY);
    feed->n_points = 0;
}

void map_feed_add(struct map_feed *feed, const struct stored_patch *call)
{
    size_t n_slices;
    struct slice *slices = patch_to_slices(&call->patch, &n_slices);
    RESERVE(feed->points, feed->capacity, feed->n_points + n_slices);
    points_of_call(feed->points + feed->n_points, slices, n_slices, call->call, call->label,
                   call->time_s);
    free(slices);
    feed->n_points += n_slices;
    if (feed->n_points >= feed->step_slices)
        map_feed_step(feed);
}

void map_feed_free(struct map_feed *feed)
{
    cage_map_free(&feed->map);
    free(feed->points);
}
