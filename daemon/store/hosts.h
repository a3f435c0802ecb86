/* On a hub: the hosts that it takes calls from, and their cages. Texts are borrowed. Failures of
 * reading stick to the database. */
#pragma once
#include "daemon/store/transaction.h"

struct host_row {
    const char *host, *store;
    const char *prefix; /* of its cages' names on the hub */
    uint64_t position;  /* how far its outbox has been taken */
};

struct remote_cage_row {
    const char *cage; /* its name on the hub */
    const char *host, *store, *name_on_host;
    /* Read only, and of its latest recording. The ids are 0 if it has none. */
    uint64_t recording, recording_on_host;
    enum preset preset;
    const char *dictionary_name;
    double listened_until_s;
};

/* The number that a hub has given to a host's call. The recording is the hub's. */
struct call_number {
    size_t slot; /* It is the place in the cage's ring. */
    uint64_t recording, call_on_host, call;
    bool has_come; /* The call itself has, and not only a decision about it. */
};

void transaction_add_host(struct transaction *transaction, const struct host_row *host);
/* Before any other row of that cage, which would otherwise count as this host's own. */
void transaction_add_remote_cage(struct transaction *transaction,
                                 const struct remote_cage_row *cage);
void transaction_add_call_number(struct transaction *transaction, const char *cage,
                                 const struct call_number *number);

void stored_hosts(struct database *database, void (*visit)(void *user, const struct host_row *host),
                  void *user);
void stored_remote_cages(struct database *database,
                         void (*visit)(void *user, const struct remote_cage_row *cage), void *user);
/* Fills in the slots that the store has. */
void stored_call_numbers(struct database *database, const char *cage, struct call_number *ring,
                         size_t n_slots);
