#include "daemon/engine/engine.h"

#include "daemon/store/outbox.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAP_NICENESS = 10, /* beyond that of listening */
    N_EQUAL_LISTENERS = 6,
};
static const double min_live_map_step_s = 0.05; /* no subscriber wants more maps than this allows */

/* All that differs between the modes. The parts are told what to do, and never which mode it is. */
struct mode_rules {
    bool learns_on_the_way, keeps_continuous_audio;
    bool marks_store_live, follows_clock, advances_outbox;
    enum threading threading;
    size_t min_commit_transactions;
    enum audio_backlog audio_backlog;
    double learner_cpu_share;
    const struct clock *map_clock;
    double min_map_step_s;
};

static struct mode_rules rules_for(const struct config *config,
                                   const struct engine_options *options)
{
    if (options->mode == ENGINE_LIVE)
        return (struct mode_rules){.marks_store_live = true,
                                   .follows_clock = true,
                                   .advances_outbox = true,
                                   .learns_on_the_way = true,
                                   .keeps_continuous_audio = config->audio.continuous,
                                   .threading = OWN_THREAD,
                                   .min_commit_transactions = 1,
                                   .audio_backlog = AUDIO_IS_DROPPED,
                                   .learner_cpu_share = config->dictionary.cpu_share,
                                   .map_clock = options->clock,
                                   .min_map_step_s = min_live_map_step_s};
    return (struct mode_rules){.learns_on_the_way = options->mode == ENGINE_BATCH,
                               .threading = CALLERS_THREAD,
                               .min_commit_transactions = MAX_COMMIT_TRANSACTIONS,
                               .audio_backlog = AUDIO_WAITS,
                               .learner_cpu_share = INFINITY,
                               .map_clock = stopped_clock};
}

static uint64_t new_call_id(void *store)
{
    return store_new_call(store);
}

struct sound_ids engine_sound_ids(struct engine *engine)
{
    return (struct sound_ids){new_call_id, engine->store};
}

int listening_niceness(size_t n_threads)
{
    /* Each step takes a fifth off a thread's share of a busy core. */
    return (int)fmax(0, round(log((double)n_threads / N_EQUAL_LISTENERS) / log(1.25)));
}

void engine_expect_cages(struct engine *engine, size_t n_cages)
{
    audio_writer_expect_cages(engine->audio_writer, n_cages);
    if (engine->mapper)
        mapper_set_niceness(engine->mapper, MAP_NICENESS + listening_niceness(n_cages));
}

static bool open_registry(struct engine *engine, const char *folder, struct error *error)
{
    struct database *database =
        engine->store ? store_connect(engine->store, error) : database_open_to_read(folder, error);
    if (!database)
        return false;
    engine->registry = dictionary_registry_open(engine->store, database);
    engine->pauses = pauses_read(database);
    return database_finish(database, error);
}

static void start_workers(struct engine *engine, const struct mode_rules *rules)
{
    const struct config *config = engine->config;
    engine->audio_writer = audio_writer_create(store_folder(engine->store), &engine->audio,
                                               rules->audio_backlog, engine->clock);
    engine->relabeller =
        relabeller_create((struct relabeller_options){.store = engine->store,
                                                      .registry = engine->registry,
                                                      .calls_file = engine->calls_file,
                                                      .threading = rules->threading,
                                                      .cpu_share = rules->learner_cpu_share});
    if (rules->threading == OWN_THREAD && !store_is_read_only(engine->store)) {
        engine->watcher = watcher_start(engine->store);
        engine->early_learner =
            early_learner_start(engine->store, engine->registry, rules->learner_cpu_share);
    }
    if (config->dictionary.enabled && rules->learns_on_the_way)
        engine->learner = learner_create(
            &config->dictionary, (struct learner_options){.store = engine->store,
                                                          .clock = engine->clock,
                                                          .threading = rules->threading,
                                                          .cpu_share = rules->learner_cpu_share});
    if (config->map.enabled && rules->learns_on_the_way)
        engine->mapper =
            mapper_create(&config->map, (struct mapper_options){.store = engine->store,
                                                                .sink = engine->sink,
                                                                .clock = rules->map_clock,
                                                                .threading = rules->threading,
                                                                .min_step_s = rules->min_map_step_s,
                                                                .niceness = MAP_NICENESS});
}

static bool open_to_write(struct engine *engine, const struct engine_options *options,
                          struct error *error)
{
    struct mode_rules rules = rules_for(engine->config, options);
    engine->marks_store_live = rules.marks_store_live;
    engine->audio = engine->config->audio;
    engine->audio.continuous = rules.keeps_continuous_audio;
    engine->store =
        store_open(options->folder,
                   (struct store_options){.id = options->store_id,
                                          .sink = options->sink,
                                          .clock = options->clock,
                                          .threading = rules.threading,
                                          .min_commit_transactions = rules.min_commit_transactions,
                                          .save_wait_s = engine->config->save_wait_ms / 1e3,
                                          .follows_clock = rules.follows_clock,
                                          .is_read_only = options->is_read_only},
                   error);
    if (!engine->store || !open_registry(engine, options->folder, error))
        return false;
    if (rules.advances_outbox) {
        struct transaction *transaction = transaction_create();
        transaction_advance_outbox(transaction, clock_wall_s(engine->clock));
        store_save(engine->store, transaction);
    }
    engine->calls_file = options->keeps_table ? calls_file_open(engine->store) : NULL;
    start_workers(engine, &rules);
    return true;
}

struct engine *engine_open(const struct config *config, struct engine_options options,
                           struct error *error)
{
    struct engine *engine = NEW(struct engine);
    engine->config = config;
    engine->clock = options.clock;
    engine->sink = options.sink;
    engine->folder = options.mode == ENGINE_READ_ONLY ? options.folder : NULL;
    engine->rack = rack_create(false);
    engine->serves_table = options.keeps_table;
    pthread_mutex_init(&engine->opening_lock, NULL);
    pthread_mutex_init(&engine->change_lock, NULL);
    if (options.mode == ENGINE_READ_ONLY ? open_registry(engine, options.folder, error)
                                         : open_to_write(engine, &options, error))
        return engine;
    engine_close(engine, &(struct error){0});
    return NULL;
}

static void stop_map_and_audio(struct engine *engine)
{
    mapper_destroy(engine->mapper);
    audio_writer_destroy(engine->audio_writer);
    engine->mapper = NULL;
    engine->audio_writer = NULL;
}

bool engine_save_all(struct engine *engine, struct error *error)
{
    stop_map_and_audio(engine);
    return store_flush(engine->store, error);
}

bool engine_close(struct engine *engine, struct error *error)
{
    if (!engine)
        return true;
    stop_map_and_audio(engine);
    watcher_stop(engine->watcher);
    early_learner_stop(engine->early_learner);
    learner_destroy(engine->learner);
    relabeller_destroy(engine->relabeller);
    dictionary_registry_destroy(engine->registry);
    bool saved = calls_file_close(engine->calls_file, error);
    saved = store_close(engine->store, error) && saved;
    hub_dictionary_free_all(engine->hub_dictionaries);
    pthread_mutex_destroy(&engine->opening_lock);
    pthread_mutex_destroy(&engine->change_lock);
    vocabulary_free(&engine->cage_names);
    pauses_destroy(engine->pauses);
    rack_destroy(engine->rack);
    free(engine);
    return saved;
}

enum health engine_disk_health(struct engine *engine, struct error *cause)
{
    struct store_status status = store_status(engine->store);
    *cause = status.cause;
    enum health audio_health = audio_writer_health(engine->audio_writer);
    if (status.health != HEALTH_OK)
        return status.health;
    return status.has_set_aside ? HEALTH_DISK_ERROR : audio_health;
}

struct database *engine_read(const struct engine *engine, struct error *error)
{
    return engine->store ? store_read(engine->store, error)
                         : database_open_to_read(engine->folder, error);
}

void engine_hold_changes(struct engine *engine, bool holds_changes)
{
    pthread_mutex_lock(&engine->change_lock);
    engine->holds_changes = holds_changes;
    pthread_mutex_unlock(&engine->change_lock);
}

bool engine_has_cage(struct engine *engine, const char *name)
{
    pthread_mutex_lock(&engine->opening_lock);
    bool has_cage = vocabulary_find(&engine->cage_names, name) >= 0;
    pthread_mutex_unlock(&engine->opening_lock);
    return has_cage;
}
