#include "daemon/dictionary/relabel.h"

#include "daemon/map/cage_map.h"
#include "daemon/store/calls.h"
#include "daemon/store/maps.h"

#include <stdlib.h>

enum {
    PAGE_CALLS = 500,
    SPREAD_STEP_SLICES = 200,
    FRESH_MAP_STEP_SLICES = 50,
};

struct stored_call {
    uint64_t id;
    int label;
    double time_s;
    struct patch patch;
};

struct walk {
    const char *dictionary, *cage; /* NULL for all */
    uint64_t after_call;
    void (*visit)(void *user, const struct stored_call *call, struct transaction *transaction);
    void *user;
};

/* Page by page, each saved before the next is read: memory stays bounded, and no long read keeps
 * the write-ahead log from being reused. */
static bool walk_calls(struct engine *engine, struct walk walk, struct error *error)
{
    struct database *database = engine_read(engine, error);
    bool is_well = database;
    for (size_t count = PAGE_CALLS; is_well && count == PAGE_CALLS;) {
        struct transaction *transaction = transaction_create(NULL);
        sqlite3_stmt *rows = database_query(
            database,
            "SELECT " PATCH_COLUMNS_SQL
            ", label, time FROM labelled_calls JOIN patches USING (call) "
            "WHERE call > ?1 AND (?2 IS NULL OR dictionary = ?2) AND (?3 IS NULL OR cage = ?3) "
            "ORDER BY call LIMIT ?4",
            VALUES(WHOLE(walk.after_call), TEXT(walk.dictionary), TEXT(walk.cage),
                   WHOLE(PAGE_CALLS)));
        struct stored_call call;
        for (count = 0; database_row(database, rows) && row_patch(database, rows, &call.patch);
             count++) {
            walk.after_call = call.id = row_whole(rows, 0);
            call.label = sqlite3_column_int(rows, 4);
            call.time_s = row_number(rows, 5);
            walk.visit(walk.user, &call, transaction);
        }
        store_save(engine->store, transaction);
        is_well = !database_check(database, error) && store_flush(engine->store, error) &&
                  (!engine->is_stopping || error_set(error, "the daemon is stopping"));
    }
    database_close(database);
    return is_well;
}

struct relabelling {
    const struct dictionary *dictionary;
    size_t n_calls;
};

static void relabel(void *user, const struct stored_call *call, struct transaction *transaction)
{
    struct relabelling *relabelling = user;
    transaction_add_relabelling(transaction, call->id,
                                dictionary_label(relabelling->dictionary, &call->patch),
                                relabelling->dictionary->version);
    relabelling->n_calls++;
}

bool relabel_calls(struct engine *engine, struct live_dictionary *live, size_t *n_calls,
                   struct error *error)
{
    struct dictionary *newest = live_dictionary_newest(live);
    struct relabelling relabelling = {newest, 0};
    bool is_done = !newest || walk_calls(engine,
                                         (struct walk){.dictionary = newest->id,
                                                       .cage = NULL,
                                                       .after_call = 0,
                                                       .visit = relabel,
                                                       .user = &relabelling},
                                         error);
    dictionary_release(newest);
    *n_calls = relabelling.n_calls;
    return is_done;
}

/* Feeds stored calls to a map, so many slices at a time. */
struct replay {
    struct cage_map cage_map;
    size_t step_slices;
    struct map_point *points;
    size_t n_points, capacity;
};

static void replay_step(struct replay *replay)
{
    cage_map_step(&replay->cage_map, replay->points, replay->n_points, -INFINITY);
    replay->n_points = 0;
}

static void replay_call(void *user, const struct stored_call *call, struct transaction *transaction)
{
    (void)transaction;
    struct replay *replay = user;
    size_t n_slices;
    struct slice *slices = patch_to_slices(&call->patch, &n_slices);
    RESERVE(replay->points, replay->capacity, replay->n_points + n_slices);
    points_of_call(replay->points + replay->n_points, slices, n_slices, call->id, call->label,
                   call->time_s);
    free(slices);
    replay->n_points += n_slices;
    if (replay->n_points >= replay->step_slices)
        replay_step(replay);
}

static bool run_replay(struct engine *engine, struct replay *replay, struct walk walk,
                       struct error *error)
{
    walk.visit = replay_call;
    walk.user = replay;
    bool is_done = walk_calls(engine, walk, error);
    replay_step(replay);
    free(replay->points);
    return is_done;
}

bool respread_names(struct engine *engine, struct live_dictionary *live, struct error *error)
{
    const struct dictionary_identity *identity = live_dictionary_identity(live);
    struct transaction *transaction = transaction_create(NULL);
    transaction_add(
        transaction,
        "UPDATE calls SET spread_name = NULL WHERE dictionary = ? AND spread_name NOT NULL",
        VALUES(TEXT(identity->id)));
    store_save(engine->store, transaction);
    size_t n_named = 0;
    free(live_dictionary_named_calls(live, &(uint64_t){0}, &n_named));
    if (!n_named)
        return true;

    struct replay replay = {.cage_map = cage_map_create("", identity->preset, &engine->config->map,
                                                        engine->store, live),
                            .step_slices = SPREAD_STEP_SLICES};
    bool is_done = run_replay(engine, &replay, (struct walk){.dictionary = identity->id}, error);
    cage_map_free(&replay.cage_map);
    return is_done;
}

bool map_last_calls(struct engine *engine, const struct cage_config *cage, struct error *error)
{
    const struct map_config *config = &engine->config->map;
    struct database *database = engine_read(engine, error);
    if (!database)
        return false;
    double last_left_out =
        database_number(database,
                        "SELECT call FROM (SELECT call, sum(duration_ms) OVER (ORDER BY call DESC) "
                        "- duration_ms AS "
                        "later_ms FROM calls WHERE cage = ?) WHERE later_ms > ?",
                        VALUES(TEXT(cage->name), WHOLE(config->window_slices * SLICE_MS)));
    if (!database_finish(database, error))
        return false;

    enum preset preset = (enum preset)cage->preset;
    struct replay replay = {.cage_map =
                                cage_map_create(cage->name, preset, config, engine->store, NULL),
                            .step_slices = FRESH_MAP_STEP_SLICES};
    struct walk walk = {.cage = cage->name, .after_call = (uint64_t)fmax(last_left_out, 0)};
    bool is_done = run_replay(engine, &replay, walk, error);
    struct map_view view = map_view(replay.cage_map.map);
    if (view.n) {
        struct message *event = cage_map_event(&replay.cage_map);
        store_save(engine->store,
                   transaction_of_map_snapshot(event, view.points[view.n - 1].time_s));
        store_save(engine->store, transaction_of_map_state(cage->name, preset, &view));
        message_release(event);
    }
    cage_map_free(&replay.cage_map);
    return is_done;
}
