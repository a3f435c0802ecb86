#include "daemon/pipeline/pipeline.h"

#include <stdlib.h>

static void discard(void *user, struct message *message)
{
    (void)user;
    message_release(message);
}

const struct outlet no_outlet = {discard, NULL};

struct pipeline *pipeline_open(const struct config *config, const char *folder,
                               const char *store_id, enum pace pace, struct outlet outlet,
                               struct error *error)
{
    struct pipeline *pipeline = NEW(struct pipeline);
    *pipeline = (struct pipeline){.config = config,
                                  .pace = pace,
                                  .outlet = outlet,
                                  .store = store_open(folder, store_id, outlet, error)};
    pthread_mutex_init(&pipeline->joining_lock, NULL);
    pipeline->library = pipeline->store ? library_open(pipeline->store, error) : NULL;
    if (!pipeline->library) {
        pipeline_close(pipeline, &(struct error){0});
        return NULL;
    }
    bool is_live = pace == PACE_LIVE;
    if (is_live)
        store_go_live(pipeline->store, config->save_wait_ms / 1e3);
    pipeline->archive = archive_create(folder, &config->audio, is_live);
    if (config->dictionary.enabled && pace != PACE_FILES_UNWATCHED)
        pipeline->learner = learner_create(&config->dictionary, pipeline->store, is_live);
    if (config->map.enabled && pace != PACE_FILES_UNWATCHED)
        pipeline->mapper = mapper_create(&config->map, pipeline->store, outlet, is_live);
    return pipeline;
}

bool pipeline_close(struct pipeline *pipeline, struct error *error)
{
    if (!pipeline)
        return true;
    mapper_destroy(pipeline->mapper);
    archive_destroy(pipeline->archive);
    learner_destroy(pipeline->learner);
    library_destroy(pipeline->library);
    bool saved = store_close(pipeline->store, error);
    following_free_all(pipeline->followings);
    pthread_mutex_destroy(&pipeline->joining_lock);
    free(pipeline);
    return saved;
}

static bool join(struct pipeline *pipeline, const struct cage_config *cage,
                 struct membership *membership, struct error *error)
{
    bool is_labelled = pipeline->config->dictionary.enabled || cage->import[0];
    *membership = (struct membership){0};
    if (is_labelled && !cage->follows_hub &&
        !(membership->lexicon = library_for_cage(pipeline->library, cage, error)))
        return false;
    if (pipeline->learner && membership->lexicon && !cage->import[0])
        membership->course = learner_enrol(pipeline->learner, membership->lexicon);
    struct database *database = pipeline_read(pipeline, error);
    if (!database)
        return false;
    if (is_labelled && cage->follows_hub)
        membership->following =
            following_for(&pipeline->followings, cage, pipeline->library, database);
    if (pipeline->mapper)
        membership->lane = mapper_open_lane(pipeline->mapper, cage, membership->lexicon, database);
    return database_finish(database, error);
}

bool pipeline_join(struct pipeline *pipeline, const struct cage_config *cage,
                   struct membership *membership, struct error *error)
{
    pthread_mutex_lock(&pipeline->joining_lock);
    bool has_joined = join(pipeline, cage, membership, error);
    pthread_mutex_unlock(&pipeline->joining_lock);
    return has_joined;
}

struct lexicon *membership_lexicon(const struct membership *membership)
{
    return membership->following ? membership->following->lexicon : membership->lexicon;
}

void membership_share(const struct membership *membership, const struct heard_call *heard)
{
    if (membership->course)
        learner_add(membership->course, heard->id, &heard->call->patch,
                    (struct verdict){.label = heard->labelling.learned_label});
    if (membership->lane)
        mapper_add(membership->lane, heard);
}

struct database *pipeline_read(struct pipeline *pipeline, struct error *error)
{
    if (store_status(pipeline->store).health == HEALTH_OK)
        store_flush(pipeline->store, error);
    return database_open(store_folder(pipeline->store), DATABASE_READ, error);
}

enum health pipeline_disk_health(struct pipeline *pipeline, struct error *cause)
{
    struct store_status status = store_status(pipeline->store);
    *cause = status.cause;
    return status.health == HEALTH_OK ? archive_health(pipeline->archive) : status.health;
}

bool pipeline_is_hung(const struct pipeline *pipeline)
{
    return store_is_hung(pipeline->store) || archive_is_hung(pipeline->archive) ||
           mapper_is_hung(pipeline->mapper) || learner_is_hung(pipeline->learner);
}
