/* What all cages share. There is one pipeline for live audio and for files: live, its slow parts
 * run on threads and never hold up capture, while on files they run in turn and the same input
 * gives the same output. */
#pragma once
#include "daemon/audio/audio_writer.h"
#include "daemon/dictionary/hub_dictionary.h"
#include "daemon/dictionary/learner.h"
#include "daemon/map/mapper.h"

#include <pthread.h>

enum pace {
    PACE_LIVE,
    PACE_FILES,
    PACE_FILES_UNWATCHED, /* nobody follows the events, so no map or dictionary is made on the way
                           */
};

struct engine {
    const struct config *config; /* borrowed; its cages are not used */
    enum pace pace;
    struct event_sink sink;
    struct store *store;
    struct dictionary_registry *registry;
    struct audio_writer *audio_writer;
    struct learner *learner; /* may be NULL */
    struct mapper *mapper;   /* may be NULL */
    atomic_bool is_stopping; /* long jobs give up */
    struct hub_dictionary *_Atomic hub_dictionaries;
    pthread_mutex_t joining_lock;
};

/* A cage's part in the pipeline, which lasts as long as that does. Any of them may be NULL. */
struct call_path {
    struct live_dictionary *live;
    struct hub_dictionary *hub_dictionary; /* in place of the lexicon */
    struct learner_queue *queue;
    struct map_queue *map_queue;
};

/* `store_id` is for a new store; NULL for a random one. */
struct engine *engine_open(const struct config *config, const char *folder, const char *store_id,
                           enum pace pace, struct event_sink sink, struct error *error);

/* After its cages are gone. Returns false if something could not be saved. Accepts NULL. */
bool engine_close(struct engine *engine, struct error *error);

bool engine_join(struct engine *engine, const struct cage_config *cage, struct call_path *call_path,
                 struct error *error);
/* NULL if there is none, or none yet. Any thread. */
struct live_dictionary *call_path_dictionary(const struct call_path *call_path);
/* Hands a labelled call to the learner and the map. */
void call_path_share(const struct call_path *call_path, const struct heard_call *heard);

/* A connection that sees everything saved so far, if the disk is well. The caller closes it. */
struct database *engine_read(struct engine *engine, struct error *error);

/* Of the store and the audio. Writes what the store said, if anything. */
enum health engine_disk_health(struct engine *engine, struct error *cause);
bool engine_is_hung(const struct engine *engine);

/* For a pipeline whose events go nowhere. */
extern const struct event_sink no_event_sink;
