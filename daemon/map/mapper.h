/* Steps the maps of all cages in turn. Live, it does so on one thread of low priority, and a cage
 * that has to wait simply takes a longer step. Otherwise it works within mapper_add. */
#pragma once
#include "daemon/dictionary/live_dictionary.h"

struct mapper;
/* One cage's map, and the slices that wait for it. */
struct map_queue;

struct mapper *mapper_create(const struct map_config *config, struct store *store,
                             struct event_sink sink, bool is_live);
/* Takes the last steps, and saves the maps. Accepts NULL. */
void mapper_destroy(struct mapper *mapper);

/* Resumes the cage's map. The lane lives as long as the mapper, and serves the cage again if that
 * is opened again. Failures stick to the database. One thread at a time. */
struct map_queue *mapper_open_map_queue(struct mapper *mapper, const struct cage_config *cage,
                                        struct live_dictionary *live, struct database *database);
void mapper_close_map_queue(struct map_queue *map_queue);

/* Any thread. Live, it never waits for a step. */
void mapper_add(struct map_queue *map_queue, const struct heard_call *heard);

bool mapper_is_hung(const struct mapper *mapper);
