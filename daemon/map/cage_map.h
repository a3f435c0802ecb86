/* One cage's map, with its labels and its place in the store. Use from one
 * thread at a time. */
#pragma once
#include "daemon/map/map_labels.h"

struct cage_map {
    struct cage_id cage;
    enum preset preset;
    struct store *store;
    struct map *map;
    struct map_labels labels;
};

/* With an empty map. */
struct cage_map cage_map_create(struct cage_id cage, enum preset preset,
                                const struct map_config *config, struct store *store);
void cage_map_free(struct cage_map *cage_map);

/* `topic` is TOPIC_MAP or TOPIC_MAP_SUMMARY. */
struct message *cage_map_event(const struct cage_map *cage_map, enum topic topic);

/* Writes a point for each slice of a call. */
void points_of_call(struct map_point *points, const struct slice *slices, size_t n_slices,
                    uint64_t call, int label, double time_s);
