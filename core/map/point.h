/* One dot of the map: a slice, and where it comes from. */
#pragma once
#include "core/measure/patch.h"

struct map_point {
    struct slice slice;
    uint32_t position; /* slices since the onset of its call */
    int32_t label;
    uint64_t call;
    double time_s; /* of its call's onset, since 1970 */
};

/* The points from `first` up to `end`, which are successive slices of one call. */
struct trajectory {
    size_t first, end;
};

/* Whether `point` is the slice after `last` in the same call. */
static inline bool point_follows(const struct map_point *point, const struct map_point *last)
{
    return point->call == last->call && point->position == last->position + 1;
}

/* The trajectory that begins at `first`, among n points. It is empty if `first` is n. */
static inline struct trajectory trajectory_from(const struct map_point *points, size_t first,
                                                size_t n)
{
    size_t end = first < n ? first + 1 : first;
    while (end < n && point_follows(&points[end], &points[end - 1]))
        end++;
    return (struct trajectory){first, end};
}
