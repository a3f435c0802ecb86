/* Where the new points of the map start their descent. Descent is short and only finds the nearest
 * minimum, so the start decides where a point ends up. */
#pragma once
#include "core/map/point.h"
#include "core/map/tsne.h"

/* The point starts at the medoid of its nearest neighbours among the points before it. */
void seed_point(const struct links *links, size_t index, place *places);

/* The call starts as a copy of the trajectory `model`, moved sideways to where the t-SNE cost is
 * least. All points before the call must have their places. With an empty model, it starts as a
 * short line. */
void seed_trajectory(const struct links *links, struct trajectory call, struct trajectory model,
                     place *places);
