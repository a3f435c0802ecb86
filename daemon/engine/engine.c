#include "daemon/engine/engine.h"
#include "daemon/store/open.h"

#include <stdlib.h>

static void discard(void *user, struct message *message)
{
    (void)user;
    message_release(message);
}

const struct event_sink no_event_sink = {discard, NULL};

struct engine *engine_open(const struct config *config, const char *folder, const char *store_id,
                           enum pace pace, struct event_sink sink, struct error *error)
{
    struct engine *engine = NEW(struct engine);
    *engine = (struct engine){.config = config,
                              .pace = pace,
                              .sink = sink,
                              .store = store_open(folder, store_id, sink, error)};
    pthread_mutex_init(&engine->joining_lock, NULL);
    engine->registry = engine->store ? dictionary_registry_open(engine->store, error) : NULL;
    if (!engine->registry) {
        engine_close(engine, &(struct error){0});
        return NULL;
    }
    bool is_live = pace == PACE_LIVE;
    if (is_live)
        store_go_live(engine->store, config->save_wait_ms / 1e3);
    engine->audio_writer = audio_writer_create(folder, &config->audio, is_live);
    if (config->dictionary.enabled && pace != PACE_FILES_UNWATCHED)
        engine->learner = learner_create(&config->dictionary, engine->store, is_live);
    if (config->map.enabled && pace != PACE_FILES_UNWATCHED)
        engine->mapper = mapper_create(&config->map, engine->store, sink, is_live);
    return engine;
}

bool engine_close(struct engine *engine, struct error *error)
{
    if (!engine)
        return true;
    mapper_destroy(engine->mapper);
    audio_writer_destroy(engine->audio_writer);
    learner_destroy(engine->learner);
    dictionary_registry_destroy(engine->registry);
    bool saved = store_close(engine->store, error);
    hub_dictionary_free_all(engine->hub_dictionaries);
    pthread_mutex_destroy(&engine->joining_lock);
    free(engine);
    return saved;
}

static bool join(struct engine *engine, const struct cage_config *cage, struct call_path *call_path,
                 struct error *error)
{
    bool is_labelled = engine->config->dictionary.enabled || cage->import[0];
    *call_path = (struct call_path){0};
    if (is_labelled && !cage->follows_hub &&
        !(call_path->live = dictionary_registry_for_cage(engine->registry, cage, error)))
        return false;
    if (engine->learner && call_path->live && !cage->import[0])
        call_path->queue = learner_enrol(engine->learner, call_path->live);
    struct database *database = engine_read(engine, error);
    if (!database)
        return false;
    if (is_labelled && cage->follows_hub)
        call_path->hub_dictionary =
            hub_dictionary_for(&engine->hub_dictionaries, cage, engine->registry, database);
    if (engine->mapper)
        call_path->map_queue =
            mapper_open_map_queue(engine->mapper, cage, call_path->live, database);
    return database_finish(database, error);
}

bool engine_join(struct engine *engine, const struct cage_config *cage, struct call_path *call_path,
                 struct error *error)
{
    pthread_mutex_lock(&engine->joining_lock);
    bool has_joined = join(engine, cage, call_path, error);
    pthread_mutex_unlock(&engine->joining_lock);
    return has_joined;
}

struct live_dictionary *call_path_dictionary(const struct call_path *call_path)
{
    return call_path->hub_dictionary ? call_path->hub_dictionary->live : call_path->live;
}

void call_path_share(const struct call_path *call_path, const struct heard_call *heard)
{
    if (call_path->queue)
        learner_add(call_path->queue, heard->id, &heard->call->patch,
                    (struct verdict){.label = heard->labelling.learned_label});
    if (call_path->map_queue)
        mapper_add(call_path->map_queue, heard);
}

struct database *engine_read(struct engine *engine, struct error *error)
{
    if (store_status(engine->store).health == HEALTH_OK)
        store_flush(engine->store, error);
    return database_open_to_read(store_folder(engine->store), error);
}

enum health engine_disk_health(struct engine *engine, struct error *cause)
{
    struct store_status status = store_status(engine->store);
    *cause = status.cause;
    return status.health == HEALTH_OK ? audio_writer_health(engine->audio_writer) : status.health;
}

bool engine_is_hung(const struct engine *engine)
{
    return store_is_hung(engine->store) || audio_writer_is_hung(engine->audio_writer) ||
           mapper_is_hung(engine->mapper) || learner_is_hung(engine->learner);
}
