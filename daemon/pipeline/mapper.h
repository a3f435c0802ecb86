/* Steps the maps of all cages in turn. Live, it does so on one thread of low priority, and a cage
 * that has to wait simply takes a longer step. Otherwise it works within mapper_add. */
#pragma once
#include "daemon/pipeline/lexicon.h"

struct mapper;
/* One cage's map, and the slices that wait for it. */
struct lane;

struct mapper *mapper_create(const struct map_config *config, struct store *store,
                             struct outlet outlet, bool is_live);
/* Takes the last steps, and saves the maps. Accepts NULL. */
void mapper_destroy(struct mapper *mapper);

/* Resumes the cage's map. The lane lives as long as the mapper, and serves the cage again if that
 * is opened again. Failures stick to the database. One thread at a time. */
struct lane *mapper_open_lane(struct mapper *mapper, const struct cage_config *cage,
                              struct lexicon *lexicon, struct database *database);
void mapper_close_lane(struct lane *lane);

/* Any thread. Live, it never waits for a step. */
void mapper_add(struct lane *lane, const struct heard_call *heard);

bool mapper_is_hung(const struct mapper *mapper);
