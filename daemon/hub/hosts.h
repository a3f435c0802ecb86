/* The hosts that a hub takes calls from, and their cages. One thread changes them, and takes the
 * lock for what others may read: the lists, and what is marked so. */
#pragma once
#include "daemon/hub/remote_cage.h"

struct resident {
    struct resident *next;
    struct remote_cage cage;
    /* Under the lock. */
    struct cage_report report;
    bool is_shown;
};

struct sender {
    struct sender *next;
    char host[NAME_BYTES], store[NAME_BYTES];
    /* Its host, and also its store if another store had that host's name first. */
    char prefix[CAGE_BYTES - NAME_BYTES];
    struct resident *residents;
    bool is_admitted;
    uint64_t position, asked_position;
    double asked_s;
    size_t n_untold; /* messages taken since it was told its position */
    /* Under the lock. */
    double heard_s, free_mb;
};

struct senders {
    pthread_mutex_t lock;
    struct sender *first;
    size_t n, n_residents;
};

/* Failures stick to the database. */
void senders_load(struct senders *senders, struct database *database);
void senders_free(struct senders *senders);

/* NULL if there is none. */
struct sender *senders_find(const struct senders *senders, const char *host, const char *store);

/* Both find or add, and return NULL past the limit. */
struct sender *senders_get(struct senders *senders, const char *host, const char *store,
                           struct error *error);
struct resident *senders_resident(struct senders *senders, struct sender *sender, const char *cage,
                                  struct error *error);

void transaction_add_position(struct transaction *transaction, const struct sender *sender);
