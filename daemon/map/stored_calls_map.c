#include "daemon/map/stored_calls_map.h"

#include "daemon/dictionary/edits.h"
#include "daemon/map/cage_map.h"
#include "daemon/store/calls.h"
#include "daemon/store/maps.h"
#include "daemon/store/patch_scan.h"

#include <stdlib.h>

/* Names need only neighbours, so their steps can be longer than those of a map that is shown. */
enum {
    NAMING_STEP_SLICES = 200,
    SHOWN_STEP_SLICES = 50,
};

/* Feeds stored calls to a map, so many slices at a time. */
struct map_feed {
    struct cage_map map;
    size_t step_slices;
    struct progress *progress;
    struct map_point *points;
    size_t n_points, capacity;
};

static void step(struct map_feed *feed)
{
    cage_map_step(&feed->map, feed->points, feed->n_points, -INFINITY);
    feed->n_points = 0;
}

static void feed_page(void *user, const struct stored_patch *page, size_t count)
{
    struct map_feed *feed = user;
    for (const struct stored_patch *call = page; call < page + count; call++) {
        size_t n_slices;
        struct slice *slices = patch_to_slices(&call->patch, &n_slices);
        RESERVE(feed->points, feed->capacity, feed->n_points + n_slices);
        points_of_call(feed->points + feed->n_points, slices, n_slices, call->call, call->label,
                       call->time_s);
        free(slices);
        feed->n_points += n_slices;
        if (feed->n_points >= feed->step_slices)
            step(feed);
    }
}

static bool feed_all(struct map_feed *feed, struct patch_query query, patch_page_fn *visit,
                     struct error *error)
{
    query.grid_version = GRID_VERSION;
    bool is_done = patch_scan(feed->map.store, query, visit, feed, feed->progress, error);
    step(feed);
    free(feed->points);
    return is_done;
}

static bool has_named_calls(struct live_dictionary *live)
{
    size_t count = 0;
    free(live_dictionary_named_calls(live, &(uint64_t){0}, &count));
    return count;
}

bool map_has_names(struct live_dictionary *live, struct database *database)
{
    return has_named_calls(live) ||
           stored_has_spread_names(database, live_dictionary_identity(live)->id);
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
    feed_page(user, page, count);
}

bool map_spread_names(struct store *store, struct live_dictionary *live,
                      const struct map_config *config, struct progress *progress,
                      struct error *error)
{
    const struct dictionary_identity *identity = live_dictionary_identity(live);
    struct map_feed feed = {
        .map = cage_map_create(cage_id_of("", ""), identity->preset, config, store, live),
        .step_slices = NAMING_STEP_SLICES,
        .progress = progress,
    };
    bool is_done = feed_all(&feed, (struct patch_query){.dictionary = identity->id},
                            has_named_calls(live) ? rename_page : clear_page, error);
    cage_map_free(&feed.map);
    return is_done;
}

static void save_map(const struct cage_map *map)
{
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

bool map_last_calls(struct store *store, const struct cage_config *cage,
                    const struct map_config *config, struct error *error)
{
    struct database *database = store_read(store, error);
    if (!database)
        return false;
    struct patch_query query = {
        .cage = cage->name,
        .after_call =
            stored_call_before_last(database, cage->name, config->window_slices * SLICE_MS),
    };
    if (!database_finish(database, error))
        return false;

    struct map_feed feed = {
        .map = cage_map_create(cage_id_of(cage->name, cage->host), (enum preset)cage->preset,
                               config, store, NULL),
        .step_slices = SHOWN_STEP_SLICES,
        .progress = &(struct progress){0},
    };
    bool is_done = feed_all(&feed, query, feed_page, error);
    save_map(&feed.map);
    cage_map_free(&feed.map);
    return is_done;
}
