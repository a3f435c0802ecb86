/* What all cages share: the store, the dictionaries, the learner, the relabeller, the mapper, the
 * watcher and the audio writer. call_path.h sends a call through them. */
#pragma once
#include "core/listen/listener.h"
#include "core/vocabulary.h"
#include "daemon/audio/audio_writer.h"
#include "daemon/dictionary/early_learner.h"
#include "daemon/dictionary/hub_dictionary.h"
#include "daemon/dictionary/learner.h"
#include "daemon/engine/pauses.h"
#include "daemon/engine/relabeller.h"
#include "daemon/engine/watcher.h"
#include "daemon/map/mapper.h"

#include <pthread.h>

enum engine_mode {
    /* The slow parts have threads of their own, and never hold up capture. */
    ENGINE_LIVE,
    /* They run in turn, so that the same input gives the same output. */
    ENGINE_BATCH,
    /* The same, but no dictionary or map is made on the way, since nobody follows the events. */
    ENGINE_BATCH_QUIET,
    /* Only the registry and the store, to be read. It changes nothing in the folder. */
    ENGINE_READ_ONLY,
};

struct engine_options {
    const char *folder;
    enum engine_mode mode;
    const struct clock *clock;
    struct event_sink sink;
    const char *store_id; /* for a new store; NULL for a random one */
    bool is_read_only;    /* it serves the folder, and saves nothing */
    bool keeps_table;     /* it keeps the folder's calls.csv, if it has one, in step with changes */
};

struct engine {
    const struct config *config; /* borrowed; its cages are not used */
    const struct clock *clock;
    struct event_sink sink;
    struct audio_config audio; /* what is kept of it in this mode */
    bool marks_store_live;
    struct store *store; /* NULL with ENGINE_READ_ONLY */
    const char *folder;  /* only then; borrowed */
    struct dictionary_registry *registry;
    struct pauses *pauses;
    struct audio_writer *audio_writer;
    struct calls_file *calls_file; /* may be NULL */
    struct relabeller *relabeller;
    struct watcher *watcher;             /* It is NULL unless the engine is live. */
    struct learner *learner;             /* may be NULL */
    struct early_learner *early_learner; /* It is NULL unless the engine is live. */
    struct mapper *mapper;               /* may be NULL */
    struct rack *rack;                   /* of live cages; added to under the opening lock */
    struct hub_dictionary *_Atomic hub_dictionaries;
    pthread_mutex_t opening_lock; /* of call paths */
    struct vocabulary cage_names; /* of all that have had one; under that lock */
    bool serves_table;            /* See engine_options.keeps_table. */
    pthread_mutex_t change_lock;  /* It is held during each change that a client asks for. */
    bool holds_changes;           /* Such changes are refused. It is under that lock. */
};

struct engine *engine_open(const struct config *config, struct engine_options options,
                           struct error *error);

/* After its cages are gone: writes the maps and the audio that are left, and waits for the store.
 * All that remains to do is then engine_close, which may wait long for the learner. */
bool engine_save_all(struct engine *engine, struct error *error);

/* After its cages are gone. Returns false if something could not be saved. Accepts NULL. */
bool engine_close(struct engine *engine, struct error *error);

/* A connection for reading, in any mode. NULL on failure. */
struct database *engine_read(const struct engine *engine, struct error *error);

/* Once this has returned with `true`, no change by a client is under way. */
void engine_hold_changes(struct engine *engine, bool holds_changes);

/* Whether it has had such a cage, even if nothing of it could be saved yet. Any thread. */
bool engine_has_cage(struct engine *engine, const char *name);

/* Of the store and the audio. Writes what the store said, if anything. */
enum health engine_disk_health(struct engine *engine, struct error *cause);

/* The threads that listen weigh no more together than a few others. Otherwise many of them would
 * keep the store and the clips from the processor, and what they heard would be lost. */
int listening_niceness(size_t n_threads);

/* Makes room for the clips of so many, and keeps the map behind their listening. */
void engine_expect_cages(struct engine *engine, size_t n_cages);

/* Returns ids for a listener that make the number of each sound that of its call in the store. */
struct sound_ids engine_sound_ids(struct engine *engine);
