/* The one writer of a store. Transactions are saved in the order given, many to a commit, and each
 * event is published with its seq once it is safe. Any thread may call these. */
#pragma once
#include "core/health.h"
#include "daemon/events/sink.h"
#include "daemon/store/store_file.h"
#include "daemon/store/transaction.h"
#include "daemon/system/clock.h"
#include "daemon/system/worker.h"

enum {
    MAX_COMMIT_TRANSACTIONS = 500,
};

/* A smaller change of store_clock_shift_s is no step of the clock. */
#define MIN_CLOCK_STEP_S 0.1

struct store;

struct store_options {
    const char *id; /* for a new store; NULL for a random one */
    struct event_sink sink;
    const struct clock *clock;
    enum threading threading;
    size_t min_commit_transactions; /* fewer wait for a flush */
    double save_wait_s;             /* see store_announce_overdue */
    bool follows_clock;             /* its times come from the clock; see store_clock_shift_s */
    bool is_read_only;              /* whatever it is given is thrown away */
};

struct store_status {
    enum health health;
    struct error cause; /* of a failure */
    uint64_t last_seq;
    size_t n_unsaved;
    bool has_set_aside;       /* lately, and `cause` says why */
    size_t n_other_set_aside; /* records that are not calls */
    double free_mb;           /* on its disk, at the last commit */
};

/* Locks the folder against other writers. One with a thread of its own also opens while the disk is
 * full or a reader holds the file, and begins to save when it can. */
struct store *store_open(const char *folder, struct store_options options, struct error *error);

/* Returns false if something could not be saved. Accepts NULL. */
bool store_close(struct store *store, struct error *error);

const char *store_id(const struct store *store);
const char *store_folder(const struct store *store);
const struct clock *store_clock(const struct store *store);
bool store_is_read_only(const struct store *store);
/* What to add to the wall time so that it runs on evenly when the clock is set. */
double store_clock_shift_s(const struct store *store);

/* Never one that was saved before, even after a crash. */
uint64_t store_new_call(struct store *store);
uint64_t store_new_recording(struct store *store);
uint64_t store_new_change(struct store *store);
/* No call so far has a higher id. */
uint64_t store_last_call(const struct store *store);

/* Takes over the transaction. It takes no lock, and waits for the disk only if the store has no
 * thread of its own. */
void store_save(struct store *store, struct transaction *transaction);

/* The same, unless so much is waiting that memory would run out. Then it returns false, and only
 * publishes the event as unsaved. */
bool store_offer(struct store *store, struct transaction *transaction);
bool store_has_room(const struct store *store);
/* Whether it has room, and the database is not refusing calls. */
bool store_keeps_calls(const struct store *store);

/* While the database is refusing calls, the time of the first of them; otherwise NaN. */
double store_refused_since_time_s(const struct store *store);

/* Waits until everything given so far is saved, for at most a few seconds. With no thread of its
 * own it waits longer, and fails for good once anything has been lost. */
bool store_flush(struct store *store, struct error *error);

/* A connection that sees everything given so far, if the disk is well. The caller closes it. */
struct database *store_read(struct store *store, struct error *error);
/* The same without waiting, which sees what is saved. */
struct database *store_connect(const struct store *store, struct error *error);
/* Rises when the file is another one. A connection from before then sees nothing new. */
uint64_t store_n_openings(const struct store *store);

/* Publishes, as unsaved, the events that have waited longer than save_wait_s. Call it often. */
void store_announce_overdue(struct store *store);

struct store_status store_status(struct store *store);
