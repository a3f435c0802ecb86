#include "daemon/map/stored_calls_map.h"

#include "daemon/map/map_feed.h"
#include "daemon/store/maps.h"
#include "daemon/store/overviews.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void save_map(struct map_feed *feed)
{
    map_feed_step(feed);
    const struct cage_map *map = &feed->map;
    struct map_view view = map_view(map->map);
    if (!view.n)
        return;
    struct message *event = cage_map_event(map, TOPIC_MAP);
    struct transaction *transaction = transaction_create();
    transaction_add_map_snapshot(transaction, event, view.points[view.n - 1].time_s);
    transaction_add_map_state(transaction, map->cage.name, map->preset, &view);
    store_save(map->store, transaction);
    message_release(event);
}

struct day_feed {
    struct map_feed feed;
    struct database *database;
};

static void feed_day(void *user, const struct stored_patch *call, bool begins_day,
                     bool begins_dictionary)
{
    struct day_feed *days = user;
    struct cage_map *map = &days->feed.map;
    if (begins_day)
        save_map(&days->feed);
    if (begins_dictionary) {
        map_clear(map->map);
        char *id = stored_call_patch(days->database, call->call, &(struct patch){0});
        snprintf(map->labels.dictionary, sizeof map->labels.dictionary, "%s", id ? id : "");
        free(id);
    }
    map_feed_add(&days->feed, call);
}

static void map_days_of_cage(struct store *store, struct database *database, const char *cage,
                             enum preset preset, const struct map_config *config,
                             uint64_t after_call)
{
    struct day_feed days = {
        .feed.map = cage_map_create(cage_id_of(cage, ""), preset, config, store),
        .feed.step_slices = SHOWN_STEP_SLICES,
        .database = database,
    };
    /* A cage that has only now been named for earlier files has no map of those. */
    char *earlier = stored_map_snapshot(database, cage, INFINITY).event;
    stored_ends_of_days(database, cage, earlier ? after_call : 0, config->window_slices * SLICE_MS,
                        feed_day, &days);
    free(earlier);
    save_map(&days.feed);
    map_feed_free(&days.feed);
}

bool map_each_day(struct store *store, enum preset preset, const struct map_config *config,
                  uint64_t after_call, struct error *error)
{
    struct database *database = store_flush(store, error) ? store_read(store, error) : NULL;
    if (!database)
        return false;
    struct vocabulary cages = {0};
    stored_cage_names(database, &cages);
    for (size_t i = 0; i < cages.n; i++)
        map_days_of_cage(store, database, cages.words[i], preset, config, after_call);
    vocabulary_free(&cages);
    return database_finish(database, error);
}
