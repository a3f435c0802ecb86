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

/* As map_step. */
bool cage_map_step(struct cage_map *cage_map, const struct map_point *points, size_t n,
                   double oldest_s);

struct message *cage_map_event(const struct cage_map *cage_map);
struct message *cage_map_summary_event(const struct cage_map *cage_map);

/* Writes a point for each slice of a call. */
void points_of_call(struct map_point *points, const struct slice *slices, size_t n_slices,
                    uint64_t call, int label, double time_s);
