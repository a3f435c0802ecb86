/* One cage's map, with the names that spread through it and its place in the store. Use from one
 * thread at a time. */
#pragma once
#include "daemon/pipeline/lexicon.h"

struct chart {
    char cage[CAGE_BYTES];
    enum preset preset;
    struct store *store;
    struct lexicon *lexicon; /* may be NULL */
    struct map *map;
    struct spread *spread;
    uint64_t named_generation;
};

/* With an empty map. */
struct chart chart_create(const char *cage, enum preset preset, const struct map_config *config,
                          struct store *store, struct lexicon *lexicon);
void chart_free(struct chart *chart);

/* Takes a step as map_step does, spreads names and saves those. Returns whether anything changed.
 */
bool chart_step(struct chart *chart, const struct map_point *points, size_t n, double oldest_s);

struct message *chart_event(const struct chart *chart);

/* Writes a point for each slice of a call. */
void points_of_call(struct map_point *points, const struct slice *slices, size_t n_slices,
                    uint64_t call, int label, double time_s);
