/* The one way of a call once it has been found, whether by a microphone, in a file or on another
 * host: the stages in call_path.c. Each cage has a path, which one thread at a time uses. */
#pragma once
#include "daemon/engine/engine.h"
#include "proto/dictionary_file.h"
#include "proto/rows.h"

enum {
    REMEMBERED_CALLS = 256,
};

/* Any of the pointers but the first may be NULL. What they point to lasts as long as the engine. */
struct call_path {
    struct engine *engine;
    struct cage_id cage;
    struct live_dictionary *own_dictionary;
    struct hub_dictionary *hub_dictionary; /* in place of that */
    bool has_dictionary_per_animal;        /* which its owner chooses for each recording */
    struct learner_queue *learner_queue;
    struct map_queue *map_queue;
    /* A ring of the latest calls, for naming those that turn out to be interference. */
    struct sent_call {
        uint64_t id, recording;
        double onset_s;
    } sent[REMEMBERED_CALLS];
    size_t n_sent;
};

/* A call on its way. All but the transaction is borrowed. */
struct found_call {
    struct call_row row; /* the path fills in its cage and its labelling */
    const struct patch *patch;
    const struct slice *slices; /* NULL to take them from the patch */
    size_t n_slices;
    int early_label; /* A call that is cut short is given this, which may be NO_LABEL. */
    /* Has whatever must be saved together with the call, or not at all. The path takes it over. */
    struct transaction *transaction;
    bool is_kept; /* set by the path; false if the disk has failed for too long */
};

/* `types` are those of the cage's model, or NULL. Reading failures stick to the database. Any
 * thread. */
bool call_path_open(struct call_path *path, struct engine *engine, const struct cage_config *cage,
                    const struct dictionary_file *types, struct database *database,
                    struct error *error);
/* One that is learned here. Between recordings. */
void call_path_use_dictionary(struct call_path *path, struct live_dictionary *live);
/* For a cage that has been removed, whose map is then no longer announced. */
void call_path_withdraw(const struct call_path *path);

/* What labels its calls, or NULL if nothing does yet. Any thread. */
struct live_dictionary *call_path_dictionary(const struct call_path *path);
/* Its id, or empty text. */
const char *call_path_dictionary_id(const struct call_path *path);

/* Before a recording's first call. Gives it an id, which it returns, the cage and the dictionary.
 */
uint64_t call_path_add_recording(const struct call_path *path, struct recording recording,
                                 struct transaction *transaction);

void call_path_send(struct call_path *path, struct found_call *call);

/* For one that belongs to another cage: it is labelled and stored, and goes no further. */
void call_path_send_overheard(const struct call_path *path, struct found_call *call);

/* Takes back the call of this onset, which then counts as rejected. Takes over the transaction. */
void call_path_mark_interference(const struct call_path *path, uint64_t recording, double onset_s,
                                 struct transaction *transaction);

/* The same for the latest calls, from this onset on. Returns how many. */
size_t call_path_take_back_since(const struct call_path *path, uint64_t recording, double onset_s);
