/* The one writer of a store. Records are saved in the order given, many to a commit, and each
 * event is published with its seq once it is safe. Any thread may call these. */
#pragma once
#include "daemon/store/transaction.h"
#include "proto/health.h"

struct store;

struct store_status {
    enum health health;
    struct error cause; /* of a failure */
    uint64_t last_seq;
    size_t n_unsaved;
    double free_mb; /* on its disk, at the last commit */
};

/* Locks the folder against other writers. A new store gets this id, or for NULL a random one. */
struct store *store_open(const char *folder, const char *id, struct event_sink sink,
                         struct error *error);

/* The lock that store_open takes, held until the result is closed; or -1. */
int store_lock_folder(const char *folder, struct error *error);

/* Moves the writing to a thread of its own. Without it, store_save and store_flush write. */
void store_go_live(struct store *store, double save_wait_s);

/* Returns false if something could not be saved. Accepts NULL. */
bool store_close(struct store *store, struct error *error);

const char *store_id(const struct store *store);
const char *store_folder(const struct store *store);

/* Never the same twice, even after a crash. */
uint64_t store_new_call(struct store *store);
uint64_t store_new_recording(struct store *store);
/* No call so far has a higher id. */
uint64_t store_last_call(const struct store *store);

/* Takes over the record. Live, it never waits for the disk. */
void store_save(struct store *store, struct transaction *transaction);

/* The same, unless so much is waiting that memory would run out. Then it returns false, and only
 * publishes the event as unsaved. */
bool store_offer(struct store *store, struct transaction *transaction);
bool store_has_room(struct store *store);

/* Waits until everything given so far is saved, for at most a few seconds. */
bool store_flush(struct store *store, struct error *error);

/* Publishes, as unsaved, the events that have waited too long. Call it often. */
void store_announce_overdue(struct store *store);

struct store_status store_status(struct store *store);
bool store_is_hung(const struct store *store);
