/* Steps the maps of all cages in turn, at low priority. A cage that has to wait simply takes a
 * longer step. */
#pragma once
#include "daemon/map/cage_map.h"

struct mapper;
/* One cage's map, and the slices that wait for it. */
struct map_queue;

struct mapper_options {
    struct store *store;
    struct event_sink sink;
    /* With the stopped clock a map steps only when step_slices are waiting. */
    const struct clock *clock;
    enum threading threading;
    int niceness;
    double min_step_s; /* from one step of a map to its next */
};

struct mapper *mapper_create(const struct map_config *config, struct mapper_options options);
void mapper_set_niceness(struct mapper *mapper, int niceness);
/* Takes the last steps that there is time for, and saves the maps. Accepts NULL. */
void mapper_destroy(struct mapper *mapper);

/* Resumes the cage's map. The queue lives as long as the mapper, and serves the cage again if that
 * is opened again. `live` may be NULL. Failures stick to the database. One thread at a time. */
struct map_queue *mapper_open_queue(struct mapper *mapper, const struct cage_config *cage,
                                    struct live_dictionary *live, struct database *database);
/* For a cage whose dictionary is not always the one that it was opened with, as when it follows a
 * hub's. `live` may be NULL. Any thread. */
void mapper_use_labels_of(struct map_queue *queue, struct live_dictionary *live);
/* Its map is no longer announced. */
void mapper_close_queue(struct map_queue *queue);

/* Any thread. It never waits for a mapper that has its own. */
void mapper_add(struct map_queue *queue, const struct call_row *call, const struct slice *slices,
                size_t n_slices);
