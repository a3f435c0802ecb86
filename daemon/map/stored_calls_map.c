#include "daemon/map/stored_calls_map.h"

#include "daemon/dictionary/examples.h"
#include "daemon/map/map_feed.h"
#include "daemon/store/calls.h"
#include "daemon/store/maps.h"
#include "daemon/store/patch_scan.h"

#include <stdio.h>
#include <stdlib.h>

/* Names need only neighbours, so their steps can be longer than those of a map that is shown. */
enum {
    NAMING_STEP_SLICES = 200,
};

static bool has_named_calls(struct live_dictionary *live)
{
    size_t count = 0;
    free(live_dictionary_examples(live, &(uint64_t){0}, &count));
    return count;
}

static void clear_page(void *user, const struct stored_patch *page, size_t count)
{
    const struct map_feed *feed = user;
    struct transaction *transaction = transaction_create();
    transaction_clear_spread_names(transaction, live_dictionary_identity(feed->map.live)->id,
                                   page[0].call, page[count - 1].call);
    store_save(feed->map.store, transaction);
}

static void rename_page(void *user, const struct stored_patch *page, size_t count)
{
    clear_page(user, page, count);
    for (size_t i = 0; i < count; i++)
        map_feed_add(user, &page[i]);
}

bool map_spread_names(struct store *store, struct live_dictionary *live,
                      const struct map_config *config, struct progress *progress,
                      struct error *error)
{
    const struct dictionary_identity *identity = live_dictionary_identity(live);
    struct map_feed feed = {
        .map = cage_map_create(cage_id_of("", ""), identity->preset, config, store, live),
        .step_slices = NAMING_STEP_SLICES,
    };
    bool is_done = patch_scan(
        store, (struct patch_query){.dictionary = identity->id, .grid_version = GRID_VERSION},
        has_named_calls(live) ? rename_page : clear_page, &feed, progress, error);
    map_feed_step(&feed);
    map_feed_free(&feed);
    return is_done;
}

static void save_map(struct map_feed *feed)
{
    map_feed_step(feed);
    const struct cage_map *map = &feed->map;
    struct map_view view = map_view(map->map);
    if (!view.n)
        return;
    struct message *event = cage_map_event(map);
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

bool map_each_day(struct store *store, const struct cage_config *cage,
                  const struct map_config *config, uint64_t after_call, struct error *error)
{
    struct database *database = store_flush(store, error) ? store_read(store, error) : NULL;
    if (!database)
        return false;
    struct day_feed days = {
        .feed.map = cage_map_create(cage_id_of(cage->name, cage->host), (enum preset)cage->preset,
                                    config, store, NULL),
        .feed.step_slices = SHOWN_STEP_SLICES,
        .database = database,
    };
    stored_ends_of_days(database, cage->name, after_call, config->window_slices * SLICE_MS,
                        feed_day, &days);
    save_map(&days.feed);
    map_feed_free(&days.feed);
    return database_finish(database, error);
}
